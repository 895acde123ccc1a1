__global__ void tally(const int* team, const int* score, int* sums, int* counts, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  atomicAdd(&sums[team[i]], score[i]);
  atomicAdd(&counts[team[i]], 1);
}

__global__ void divide(const int* sums, const int* counts, float* means, int teams) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  if (t >= teams) return;
  // Every path writes the output, which starts no cleaner than any other memory.
  means[t] = counts[t] > 0 ? float(sums[t]) / counts[t] : 0.0f;
}

void solve(const int* team, const int* score, float* means, int n, int teams) {
  int *sums, *counts;
  cudaMalloc(&sums, teams * sizeof(int));
  cudaMalloc(&counts, teams * sizeof(int));
  // An atomic addition reads before it writes, so both arrays need a value, in every byte.
  cudaMemset(sums, 0, teams * sizeof(int));
  cudaMemset(counts, 0, teams * sizeof(int));

  tally<<<(n + 255) / 256, 256>>>(team, score, sums, counts, n);
  divide<<<(teams + 255) / 256, 256>>>(sums, counts, means, teams);

  cudaFree(sums);
  cudaFree(counts);
}
