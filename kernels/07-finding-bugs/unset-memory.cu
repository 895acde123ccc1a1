__global__ void tally(const int* team, const int* score, int* sums, int* counts, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  atomicAdd(&sums[team[i]], score[i]);
  atomicAdd(&counts[team[i]], 1);
}

__global__ void divide(const int* sums, const int* counts, float* means, int teams) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  if (t >= teams) return;
  if (counts[t] > 0) means[t] = float(sums[t]) / counts[t];
}

// TODO: in three places, this program counts on memory to start as zero.
void solve(const int* team, const int* score, float* means, int n, int teams) {
  int *sums, *counts;
  cudaMalloc(&sums, teams * sizeof(int));
  cudaMalloc(&counts, teams * sizeof(int));
  cudaMemset(counts, 0, teams);

  tally<<<(n + 255) / 256, 256>>>(team, score, sums, counts, n);
  divide<<<(teams + 255) / 256, 256>>>(sums, counts, means, teams);

  cudaFree(sums);
  cudaFree(counts);
}
