constexpr float SOFTENING = 0.1f;

// Returns `sum` plus the acceleration that `other` gives to `self`.
__device__ float3 add_pull(float3 sum, float4 self, float4 other) {
  float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
  float inverse = rsqrtf(SOFTENING * SOFTENING + dx * dx + dy * dy + dz * dz);
  float strength = other.w * inverse * inverse * inverse;
  return make_float3(sum.x + strength * dx, sum.y + strength * dy, sum.z + strength * dz);
}

__global__ void attract(const float4* bodies, float3* acceleration, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  // Both stay in registers for the whole loop.
  float4 self = bodies[i];
  float3 sum = make_float3(0, 0, 0);
  // A body is at no distance from itself and so adds zero, which is cheaper than testing j != i.
  for (int j = 0; j < n; j++) sum = add_pull(sum, self, bodies[j]);
  acceleration[i] = sum;
}

void solve(const float4* bodies, float3* acceleration, int n) {
  // There are few threads, so small blocks spread them over more multiprocessors.
  int threads = 128;
  attract<<<(n + threads - 1) / threads, threads>>>(bodies, acceleration, n);
}
