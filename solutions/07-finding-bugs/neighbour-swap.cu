constexpr int PACKET = 128;

__global__ void sort_packets(int* values, int n) {
  __shared__ int packet[PACKET];
  int t = threadIdx.x;
  int first = blockIdx.x * PACKET;
  int length = min(PACKET, n - first);

  if (t < length) packet[t] = values[first + t];
  __syncthreads();  // the first round reads what the next thread loaded

  for (int round = 0; round < length; round++) {
    if (t % 2 == round % 2 && t + 1 < length) {
      int left = packet[t], right = packet[t + 1];
      if (left > right) {
        packet[t] = right;
        packet[t + 1] = left;
      }
    }
    // Outside the if, so that the threads with no pair in this round arrive too.
    __syncthreads();  // the next round, or the final store, reads these swaps
  }

  if (t < length) values[first + t] = packet[t];
}

void solve(int* values, int n) {
  sort_packets<<<(n + PACKET - 1) / PACKET, PACKET>>>(values, n);
}
