constexpr float SOFTENING = 0.1f;

// Returns `sum` plus the acceleration that `other` gives to `self`.
__device__ float3 add_pull(float3 sum, float4 self, float4 other) {
  float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
  float inverse = rsqrtf(SOFTENING * SOFTENING + dx * dx + dy * dy + dz * dz);
  float strength = other.w * inverse * inverse * inverse;
  return make_float3(sum.x + strength * dx, sum.y + strength * dy, sum.z + strength * dz);
}

constexpr int TILE = 256;  // bodies in a tile, and threads in a block

__global__ void attract(const float4* bodies, float3* acceleration, int n) {
  int i = blockIdx.x * TILE + threadIdx.x;
  if (i >= n) return;
  float4 self = bodies[i];
  float3 sum = make_float3(0, 0, 0);
  // TODO: bring the bodies into shared memory a tile at a time, and take the pulls from there.
  for (int j = 0; j < n; j++) sum = add_pull(sum, self, bodies[j]);
  acceleration[i] = sum;
}

void solve(const float4* bodies, float3* acceleration, int n) {
  attract<<<(n + TILE - 1) / TILE, TILE>>>(bodies, acceleration, n);
}
