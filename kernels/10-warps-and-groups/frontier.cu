__global__ void collect(const int* distance, int depth, int* frontier, int* count, int n) {
  int vertex = blockIdx.x * blockDim.x + threadIdx.x;
  // TODO: let each warp reserve the places for all its vertices with one atomicAdd.
  if (vertex < n && distance[vertex] == depth) frontier[atomicAdd(count, 1)] = vertex;
}

void solve(const int* distance, int depth, int* frontier, int* count, int n) {
  cudaMemset(count, 0, sizeof(int));
  collect<<<(n + 255) / 256, 256>>>(distance, depth, frontier, count, n);
}
