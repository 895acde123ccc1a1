// Shared memory makes each comparison cheaper, but there are still as many.
__global__ void best_of_row(const float* scores, float* best, int cols, int k) {
  __shared__ float row[1024];
  for (int col = threadIdx.x; col < cols; col += blockDim.x)
    row[col] = scores[size_t(blockIdx.x) * cols + col];
  __syncthreads();
  for (int col = threadIdx.x; col < cols; col += blockDim.x) {
    int rank = 0;
    for (int other = 0; other < cols; other++)
      rank += row[other] > row[col] || (row[other] == row[col] && other < col);
    if (rank < k) best[size_t(blockIdx.x) * k + rank] = row[col];
  }
}

void solve(const float* scores, float* best, int rows, int cols, int k) {
  best_of_row<<<rows, 128>>>(scores, best, cols, k);
}
