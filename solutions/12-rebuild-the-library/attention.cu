#include <cmath>

constexpr int D = 32;         // floats in a row of q, k, v and out
constexpr int THREADS = 128;  // a thread for each query
constexpr int TILE = 64;      // keys in shared memory at a time
constexpr int BATCH = 8;      // keys scored for each rescaling

// Copies TILE rows, from `first` on, into shared memory. Rows past the end become zeros.
__device__ void load_tile(float4 (*tile)[D / 4], const float4* rows, int first, int count) {
  for (int i = threadIdx.x; i < TILE * D / 4; i += THREADS) {
    int row = i / (D / 4), part = i % (D / 4);
    tile[row][part] = first + row < count ? rows[(first + row) * (D / 4) + part] : float4{};
  }
}

__device__ float4 scaled(float4 a, float by) { return {a.x * by, a.y * by, a.z * by, a.w * by}; }

__device__ float dot(const float4* a, const float4* b) {
  float sum = 0.0f;
#pragma unroll
  for (int c = 0; c < D / 4; c++)
    sum = sum + a[c].x * b[c].x + a[c].y * b[c].y + a[c].z * b[c].z + a[c].w * b[c].w;
  return sum;
}

__device__ void add_weighted(float4* sum, const float4* row, float weight) {
#pragma unroll
  for (int c = 0; c < D / 4; c++) {
    float4 a = sum[c], b = row[c];
    sum[c] = {a.x + weight * b.x, a.y + weight * b.y, a.z + weight * b.z, a.w + weight * b.w};
  }
}

__global__ void attend(const float4* q, const float4* k, const float4* v, float4* out,
                       int queries, int keys) {
  // All lanes of a warp read the same key together, which shared memory serves as a broadcast.
  __shared__ float4 k_tile[TILE][D / 4], v_tile[TILE][D / 4];
  int query = blockIdx.x * THREADS + threadIdx.x;
  // Spare threads are needed to load tiles, so they repeat the last query and write nothing.
  const float4* own = q + min(query, queries - 1) * (D / 4);
  float4 question[D / 4], mix[D / 4] = {};
  for (int c = 0; c < D / 4; c++) question[c] = scaled(own[c], 1.0f / sqrtf(D));
  float top = -INFINITY, total = 0.0f;

  for (int first = 0; first < keys; first += TILE) {
    load_tile(k_tile, k, first, keys);
    load_tile(v_tile, v, first, keys);
    __syncthreads();
    for (int j = 0; j < TILE && first + j < keys; j += BATCH) {
      float scores[BATCH], new_top = top;
#pragma unroll
      for (int b = 0; b < BATCH; b++) {
        float score = dot(question, k_tile[j + b]);
        scores[b] = first + j + b < keys ? score : -INFINITY;  // a weight of zero
        new_top = fmaxf(new_top, scores[b]);
      }
      // All that was summed so far was weighed against the old maximum.
      float shrink = __expf(top - new_top);
      total *= shrink;
      for (int c = 0; c < D / 4; c++) mix[c] = scaled(mix[c], shrink);
      top = new_top;
#pragma unroll
      for (int b = 0; b < BATCH; b++) {
        float weight = __expf(scores[b] - top);
        total += weight;
        add_weighted(mix, v_tile[j + b], weight);
      }
    }
    __syncthreads();
  }
  if (query < queries)
    for (int c = 0; c < D / 4; c++) out[query * (D / 4) + c] = scaled(mix[c], 1.0f / total);
}

void solve(const float* q, const float* k, const float* v, float* out, int queries, int keys) {
  attend<<<(queries + THREADS - 1) / THREADS, THREADS>>>(
      reinterpret_cast<const float4*>(q), reinterpret_cast<const float4*>(k),
      reinterpret_cast<const float4*>(v), reinterpret_cast<float4*>(out), queries, keys);
}
