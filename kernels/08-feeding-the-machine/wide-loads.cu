__device__ float clip(float sample, float limit) { return fminf(fmaxf(sample, -limit), limit); }

__global__ void clip_all(const float* in, float* out, int n, float limit) {
  // TODO: move four samples at a time as a float4, and see to those that are left over.
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = clip(in[i], limit);
}

void solve(const float* in, float* out, int n, float limit) {
  clip_all<<<(n + 255) / 256, 256>>>(in, out, n, limit);
}
