// Most of Thrust's algorithms, at a size that takes several blocks and leaves a ragged last one.
#include <cstdio>
#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/equal.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/gather.h>
#include <thrust/host_vector.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/logical.h>
#include <thrust/merge.h>
#include <thrust/partition.h>
#include <thrust/random.h>
#include <thrust/remove.h>
#include <thrust/reverse.h>
#include <thrust/scan.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/set_operations.h>
#include <thrust/shuffle.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>
#include <thrust/unique.h>

using Ints = thrust::device_vector<int>;
const int N = 12345;

struct Padded {
  char tag;
  double weight;
  int id;
};

template <class T> void show(const char *name, const thrust::device_vector<T> &values, long count = N) {
  thrust::host_vector<T> copy = values;
  unsigned check = 0;
  for (long i = 0; i < count; i++) check = check * 31 + (unsigned)(long long)copy[i];
  printf("%s %ld %u\n", name, count, check);
}

void reductions(const Ints &a, const Ints &b) {
  auto odd = [] __host__ __device__(int x) { return x % 2 != 0; };
  auto ends = thrust::minmax_element(a.begin(), a.end());
  printf("minmax %ld %ld\n", ends.first - a.begin(), ends.second - a.begin());
  printf("max %ld\n", thrust::max_element(b.begin(), b.end()) - b.begin());
  printf("odd %ld\n", thrust::count_if(a.begin(), a.end(), odd));
  printf("dot %.0f\n", thrust::inner_product(a.begin(), a.end(), b.begin(), 0.0));
  printf("find %ld\n", thrust::find(a.begin(), a.end(), 777) - a.begin());
  printf("equal %d sorted %d\n", thrust::equal(a.begin(), a.end(), b.begin()), thrust::is_sorted(a.begin(), a.end()));
}

void scans(const Ints &a, const Ints &keys) {
  Ints out = a, more(N);
  thrust::exclusive_scan(out.begin(), out.end(), out.begin(), 5);
  show("scan in place", out);
  thrust::inclusive_scan_by_key(keys.begin(), keys.end(), a.begin(), out.begin());
  show("scan by key", out);
  out = a;
  thrust::adjacent_difference(out.begin(), out.end(), out.begin());
  show("differences", out);
  thrust::device_vector<double> wide(N);
  auto ends = thrust::reduce_by_key(keys.begin(), keys.end(), thrust::make_constant_iterator(2.0),
                                    thrust::make_discard_iterator(), wide.begin());
  show("reduce by key", wide, ends.second - wide.begin());
}

void selections(const Ints &a, const Ints &keys) {
  auto small = [] __host__ __device__(int x) { return x < 300; };
  Ints out = a, other = keys;
  show("remove", out, thrust::remove_if(out.begin(), out.end(), small) - out.begin());
  out = a;
  thrust::stable_partition(out.begin(), out.end(), small);
  show("partition", out);
  out = a;
  show("unique by key", out, thrust::unique_by_key(other.begin(), other.end(), out.begin()).second - out.begin());
  other = keys;
  show("unique", other, thrust::unique(other.begin(), other.end()) - other.begin());
}

void sorts(Ints a, Ints b) {
  thrust::device_vector<float> reals = a;
  Ints order(N), out(2 * N);
  thrust::sequence(order.begin(), order.end());
  thrust::stable_sort_by_key(reals.begin(), reals.end(), order.begin());
  thrust::gather(order.begin(), order.end(), b.begin(), out.begin());
  show("gather", out);
  thrust::scatter(b.begin(), b.end(), order.begin(), out.begin());
  thrust::reverse(out.begin(), out.begin() + N);
  show("scatter", out);
  thrust::sort(a.begin(), a.end());
  thrust::sort(b.begin(), b.end());
  thrust::merge(a.begin(), a.end(), b.begin(), b.end(), out.begin());
  show("merge", out, 2 * N);
  show("intersection", out, thrust::set_intersection(a.begin(), a.end(), b.begin(), b.end(), out.begin()) - out.begin());
  thrust::lower_bound(a.begin(), a.end(), b.begin(), b.end(), out.begin());
  show("lower bound", out);
  thrust::shuffle(a.begin(), a.end(), thrust::default_random_engine(1));
  printf("shuffled %d\n", thrust::reduce(a.begin(), a.end()));
}

void structures() {
  thrust::device_vector<Padded> items(N), kept(N);
  thrust::tabulate(items.begin(), items.end(), [] __host__ __device__(int i) {
    Padded item;
    item.tag = i % 3, item.weight = i * 37 % 501, item.id = i;
    return item;
  });
  thrust::stable_sort(items.begin(), items.end(),
                      [] __host__ __device__(const Padded &x, const Padded &y) { return x.weight < y.weight; });
  auto end = thrust::copy_if(items.begin(), items.end(), kept.begin(),
                             [] __host__ __device__(const Padded &x) { return x.tag == 1; });
  thrust::inclusive_scan(kept.begin(), end, kept.begin(), [] __host__ __device__(Padded x, const Padded &y) {
    x.weight += y.weight, x.id = y.id;
    return x;
  });
  Ints out(N);
  thrust::transform(kept.begin(), end, out.begin(), [] __host__ __device__(const Padded &x) { return x.id + (int)x.weight; });
  show("structures", out, end - kept.begin());
}

int main() {
  Ints a(N), b(N), keys(N);
  thrust::tabulate(a.begin(), a.end(), [] __host__ __device__(int i) { return (i * 7919 + 13) % 1009; });
  thrust::transform(a.begin(), a.end(), b.begin(), [] __host__ __device__(int x) { return x * x % 2003; });
  thrust::tabulate(keys.begin(), keys.end(), [] __host__ __device__(int i) { return i / 7 / (1 + i / 4000 * 40); });
  reductions(a, b);
  scans(a, keys);
  selections(a, keys);
  sorts(a, b);
  structures();
}
