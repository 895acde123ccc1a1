constexpr float SOFTENING = 0.1f;

// Returns `sum` plus the acceleration that `other` gives to `self`.
__device__ float3 add_pull(float3 sum, float4 self, float4 other) {
  float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
  float inverse = rsqrtf(SOFTENING * SOFTENING + dx * dx + dy * dy + dz * dz);
  float strength = other.w * inverse * inverse * inverse;
  return make_float3(sum.x + strength * dx, sum.y + strength * dy, sum.z + strength * dz);
}

__global__ void attract(const float4* bodies, float3* acceleration, int n) {
  // TODO: this finds the pull of body 0 on body 1. Find the pull of all bodies on this thread's.
  if (n > 1) acceleration[1] = add_pull(make_float3(0, 0, 0), bodies[1], bodies[0]);
}

void solve(const float4* bodies, float3* acceleration, int n) {
  // TODO: launch a thread for each body.
  attract<<<1, 1>>>(bodies, acceleration, n);
}
