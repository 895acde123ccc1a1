constexpr float SOFTENING = 0.1f;

// Returns `sum` plus the acceleration that `other` gives to `self`.
__device__ float3 add_pull(float3 sum, float4 self, float4 other) {
  float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
  float inverse = rsqrtf(SOFTENING * SOFTENING + dx * dx + dy * dy + dz * dz);
  float strength = other.w * inverse * inverse * inverse;
  return make_float3(sum.x + strength * dx, sum.y + strength * dy, sum.z + strength * dz);
}

constexpr int TILE = 256;  // bodies in a tile, and threads in a block

// A body with no mass pulls on nothing, so it can pad the last tile.
__device__ float4 body_or_nothing(const float4* bodies, int i, int n) {
  return i < n ? bodies[i] : make_float4(0, 0, 0, 0);
}

__global__ void attract(const float4* bodies, float3* acceleration, int n) {
  __shared__ float4 tile[TILE];
  int i = blockIdx.x * TILE + threadIdx.x;
  // A thread with no body of its own stays, to load its part of each tile.
  float4 self = body_or_nothing(bodies, i, n);
  float3 sum = make_float3(0, 0, 0);

  for (int start = 0; start < n; start += TILE) {
    tile[threadIdx.x] = body_or_nothing(bodies, start + threadIdx.x, n);
    __syncthreads();  // the tile is full
    // Unrolled, the loop spends almost nothing on counting and on addresses.
#pragma unroll 32
    for (int j = 0; j < TILE; j++) sum = add_pull(sum, self, tile[j]);
    __syncthreads();  // everyone has finished with it
  }
  if (i < n) acceleration[i] = sum;
}

void solve(const float4* bodies, float3* acceleration, int n) {
  attract<<<(n + TILE - 1) / TILE, TILE>>>(bodies, acceleration, n);
}
