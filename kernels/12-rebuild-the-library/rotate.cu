#include <algorithm>
#include <cooperative_groups.h>

constexpr int THREADS = 256;
constexpr int ITEMS = 16;
constexpr int TILE = THREADS * ITEMS;

// Chains start in the window [0, left + right). The one that starts at x ends with the item at
// x + left, or at x - right if x >= right.
struct Plan { int n, shift, left, right; };

// Euclid's algorithm, stopped as soon as one of the two parts fits in `room`.
Plan make_plan(int n, int shift, int room) {
  int left = shift, right = n - shift;
  while (std::min(left, right) > room) {
    if (left >= right) left -= right;
    else right -= left;
  }
  return {n, shift, left, right};
}

// Each warp takes one unbroken piece of a tile, so that few sectors are split between warps.
// A thread's items are 32 apart, from this place on.
__device__ int first_item() { return threadIdx.x / 32 * 32 * ITEMS + threadIdx.x % 32; }

// WAY is 1, or -1 for an array seen in a mirror.
template <int WAY>
__device__ void load(float (&items)[ITEMS], const float* array, int at, int count) {
  const float* mine = array + WAY * (at + first_item());
#pragma unroll
  for (int k = 0; k < ITEMS; k++)
    items[k] = k * 32 + first_item() < count ? mine[WAY * k * 32] : 0.0f;
}

template <int WAY>
__device__ void store(const float (&items)[ITEMS], float* array, int at, int count) {
  float* mine = array + WAY * (at + first_item());
#pragma unroll
  for (int k = 0; k < ITEMS; k++)
    if (k * 32 + first_item() < count) mine[WAY * k * 32] = items[k];
}

// Where the item that belongs at `at` is now.
__device__ int source(int at, Plan plan) {
  return at < plan.n - plan.shift ? at + plan.shift : at + plan.shift - plan.n;
}

struct Tile { int start, count; };  // `count` chains, which start at neighbouring places

// No tile straddles `right`, so all its chains run side by side. Past the window, count <= 0.
__device__ Tile find_tile(int number, Plan plan) {
  int in_right = (plan.right + TILE - 1) / TILE;
  if (number < in_right) return {number * TILE, min(TILE, plan.right - number * TILE)};
  int offset = (number - in_right) * TILE;
  return {plan.right + offset, min(TILE, plan.left - offset)};
}

// Here plan.left <= room, and `spare` holds a copy of the first plan.left items.
template <int WAY>
__global__ void follow_chains(float* data, const float* spare, Plan plan, int tiles) {
  // TODO: in waves of one tile for each block: pick up, wait, walk, put down.
}

template <int WAY>
void launch(float* data, const float* spare, Plan plan) {
  int device, multiprocessors, resident;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, follow_chains<WAY>, THREADS, 0);
  int tiles = (plan.right + TILE - 1) / TILE + (plan.left + TILE - 1) / TILE;
  int blocks = std::min(multiprocessors * resident, tiles);
  void* arguments[] = {&data, &spare, &plan, &tiles};
  cudaLaunchCooperativeKernel((void*)follow_chains<WAY>, blocks, THREADS, arguments);
}

void solve(float* data, int n, int shift, float* spare, int room) {
  if (shift == 0) return;
  Plan plan = make_plan(n, shift, room);
  size_t bytes = std::min(plan.left, plan.right) * sizeof(float);
  if (plan.left <= plan.right) {
    cudaMemcpyAsync(spare, data, bytes, cudaMemcpyDeviceToDevice);
    launch<1>(data, spare, plan);
  } else {
    // In a mirror this is a rotation by n - shift, and `left` is again the part that fits.
    cudaMemcpyAsync(spare, data + n - plan.right, bytes, cudaMemcpyDeviceToDevice);
    launch<-1>(data + n - 1, spare + plan.right - 1, {n, n - shift, plan.right, plan.left});
  }
}
