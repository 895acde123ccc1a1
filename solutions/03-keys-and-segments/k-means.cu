#include <cuda/std/functional>
#include <thrust/execution_policy.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/universal_vector.h>

#include <climits>

struct Point {
  int x, y;
};

// Some points added up, and how many there were.
struct Tally {
  int x, y, count;
};

// The index of the centre nearest to p. Of two that are equally near, the first wins.
__host__ __device__ int nearest(Point p, const Point* centres, int k) {
  int best = 0, least = INT_MAX;
  for (int c = 0; c < k; c++) {
    int dx = p.x - centres[c].x, dy = p.y - centres[c].y;
    int squared = dx * dx + dy * dy;
    if (squared < least) {
      best = c;
      least = squared;
    }
  }
  return best;
}

void solve(thrust::universal_vector<Point>& points, thrust::universal_vector<int>& labels,
           thrust::universal_vector<Point>& centres, int rounds) {
  const Point* current = thrust::raw_pointer_cast(centres.data());
  int k = centres.size();

  auto label = [current, k] __host__ __device__ (Point p) { return nearest(p, current, k); };
  auto tally = [] __host__ __device__ (Point p) { return Tally{p.x, p.y, 1}; };
  auto add = [] __host__ __device__ (Tally a, Tally b) {
    return Tally{a.x + b.x, a.y + b.y, a.count + b.count};
  };
  auto mean = [] __host__ __device__ (Tally t) { return Point{t.x / t.count, t.y / t.count}; };

  // Allocating is slow, so it is done once for all the rounds.
  thrust::universal_vector<int> chosen(k);
  thrust::universal_vector<Tally> tallies(k);

  for (int round = 0; round < rounds; round++) {
    thrust::transform(thrust::device, points.begin(), points.end(), labels.begin(), label);

    thrust::sort_by_key(thrust::device, labels.begin(), labels.end(), points.begin());
    auto ends = thrust::reduce_by_key(thrust::device, labels.begin(), labels.end(),
                                      thrust::make_transform_iterator(points.begin(), tally),
                                      chosen.begin(), tallies.begin(),
                                      cuda::std::equal_to<int>(), add);

    // A centre that no point chose has no tally, so each mean goes where its key says.
    auto moved = thrust::make_permutation_iterator(centres.begin(), chosen.begin());
    thrust::transform(thrust::device, tallies.begin(), ends.second, moved, mean);
  }
}
