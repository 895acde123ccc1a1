#include <cuda/std/functional>
#include <thrust/execution_policy.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/universal_vector.h>

#include <climits>
#include <vector>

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

  for (int round = 0; round < rounds; round++) {
    // TODO: replace the three loops below with Thrust algorithms that run on the GPU.
    for (size_t i = 0; i < points.size(); i++) labels[i] = nearest(points[i], current, k);

    std::vector<Tally> tallies(k);
    for (size_t i = 0; i < points.size(); i++) {
      Point p = points[i];
      Tally& t = tallies[labels[i]];
      t = Tally{t.x + p.x, t.y + p.y, t.count + 1};
    }

    for (int c = 0; c < k; c++) {
      Tally t = tallies[c];
      if (t.count > 0) centres[c] = Point{t.x / t.count, t.y / t.count};
    }
  }
}
