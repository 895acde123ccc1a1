__device__ float clip(float sample, float limit) { return fminf(fmaxf(sample, -limit), limit); }

__global__ void clip_all(const float* in, float* out, int n, float limit) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int fours = n / 4;
  if (i < fours) {
    // Cast first and index afterwards, so that every address is a multiple of 16.
    float4 v = reinterpret_cast<const float4*>(in)[i];
    v = make_float4(clip(v.x, limit), clip(v.y, limit), clip(v.z, limit), clip(v.w, limit));
    reinterpret_cast<float4*>(out)[i] = v;
  }
  // Up to three samples are left over, and the first threads take one each.
  if (i < n % 4) out[4 * fours + i] = clip(in[4 * fours + i], limit);
}

void solve(const float* in, float* out, int n, float limit) {
  int blocks = (n + 1023) / 1024;  // 1024 samples to a block, so a lone tail still gets one
  clip_all<<<blocks, 256>>>(in, out, n, limit);
}
