#include <cfloat>

constexpr int THREADS = 1024;
constexpr int HELD = 12;  // float4s in a thread's registers, so that a block holds 49,152 logits

// A summary of some logits: the largest, and the sum of exp(logit - top).
struct Summary {
  float top, total;
};

// The summary of no logits. Its top is finite, because minus infinity less itself is NaN.
__device__ Summary nothing() { return {-FLT_MAX, 0.0f}; }

__device__ Summary merge(Summary a, Summary b) {
  float top = fmaxf(a.top, b.top);
  return {top, a.total * __expf(a.top - top) + b.total * __expf(b.top - top)};
}

__device__ Summary warp_merge(Summary mine) {
  for (int step = 16; step > 0; step /= 2)
    mine = merge(mine, {__shfl_xor_sync(0xffffffff, mine.top, step),
                        __shfl_xor_sync(0xffffffff, mine.total, step)});
  return mine;
}

// Every thread of the block must call this, once, and each gets the summary of them all.
__device__ Summary block_merge(Summary mine) {
  __shared__ Summary of_warp[32];
  int lane = threadIdx.x % 32;
  mine = warp_merge(mine);
  if (lane == 0) of_warp[threadIdx.x / 32] = mine;
  __syncthreads();
  return warp_merge(lane < THREADS / 32 ? of_warp[lane] : nothing());
}

__device__ float4 exp_from(float top, float4 v) {
  return make_float4(__expf(v.x - top), __expf(v.y - top), __expf(v.z - top), __expf(v.w - top));
}

// The bound keeps each thread within the 64 registers that a block of this size can have.
__global__ void __launch_bounds__(THREADS) softmax(const float* logits, float* shares, int cols) {
  const float4* in = reinterpret_cast<const float4*>(logits + size_t(blockIdx.x) * cols);
  float4* out = reinterpret_cast<float4*>(shares + size_t(blockIdx.x) * cols);

  // All the loads set off together. A place past the end of the row counts as masked.
  float4 held[HELD];
#pragma unroll
  for (int k = 0; k < HELD; k++) {
    int i = k * THREADS + threadIdx.x;
    held[k] = i < cols / 4 ? in[i] : make_float4(-INFINITY, -INFINITY, -INFINITY, -INFINITY);
  }

  // The thread's top comes first, so each logit needs one exponential, which then takes its place.
  Summary mine = nothing();
#pragma unroll
  for (float4 v : held) mine.top = fmaxf(mine.top, fmaxf(fmaxf(v.x, v.y), fmaxf(v.z, v.w)));
#pragma unroll
  for (float4& e : held) {
    e = exp_from(mine.top, e);
    mine.total += e.x + e.y + e.z + e.w;
  }

  Summary row = block_merge(mine);
  float scale = __expf(mine.top - row.top) / row.total;  // moves them all to the row's top too
#pragma unroll
  for (int k = 0; k < HELD; k++) {
    int i = k * THREADS + threadIdx.x;
    float4 e = held[k];
    if (i < cols / 4) out[i] = make_float4(e.x * scale, e.y * scale, e.z * scale, e.w * scale);
  }
}

void solve(const float* logits, float* shares, int rows, int cols) {
  softmax<<<rows, THREADS>>>(logits, shares, cols);
}
