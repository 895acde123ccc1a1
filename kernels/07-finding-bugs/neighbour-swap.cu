constexpr int PACKET = 128;

__global__ void sort_packets(int* values, int n) {
  // TODO: make the threads wait wherever one needs what another has written.
  __shared__ int packet[PACKET];
  int t = threadIdx.x;
  int first = blockIdx.x * PACKET;
  int length = min(PACKET, n - first);

  if (t < length) packet[t] = values[first + t];

  for (int round = 0; round < length; round++) {
    if (t % 2 == round % 2 && t + 1 < length) {
      int left = packet[t], right = packet[t + 1];
      if (left > right) {
        packet[t] = right;
        packet[t + 1] = left;
      }
    }
  }

  if (t < length) values[first + t] = packet[t];
}

void solve(int* values, int n) {
  sort_packets<<<(n + PACKET - 1) / PACKET, PACKET>>>(values, n);
}
