constexpr unsigned ALL_LANES = 0xffffffff;

__global__ void collect(const int* distance, int depth, int* frontier, int* count, int n) {
  int vertex = blockIdx.x * blockDim.x + threadIdx.x;
  int lane = threadIdx.x % 32;
  bool wanted = vertex < n && distance[vertex] == depth;

  unsigned votes = __ballot_sync(ALL_LANES, wanted);
  if (votes == 0) return;  // the lanes all see the same votes, so the warp leaves as one

  int start = 0;
  if (lane == 0) start = atomicAdd(count, __popc(votes));
  start = __shfl_sync(ALL_LANES, start, 0);

  unsigned lower_lanes = (1u << lane) - 1;
  if (wanted) frontier[start + __popc(votes & lower_lanes)] = vertex;
}

void solve(const int* distance, int depth, int* frontier, int* count, int n) {
  cudaMemset(count, 0, sizeof(int));
  collect<<<(n + 255) / 256, 256>>>(distance, depth, frontier, count, n);
}
