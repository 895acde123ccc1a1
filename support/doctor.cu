// The smallest program that needs the whole chain: nvcc, a launch, and a copy back.
#include <cstdio>

__global__ void square(int *out) {
    out[threadIdx.x] = threadIdx.x * threadIdx.x;
}

int main() {
    int *squares = nullptr, last = 0;
    cudaMalloc(&squares, 32 * sizeof(int));
    square<<<1, 32>>>(squares);
    cudaMemcpy(&last, squares + 31, sizeof last, cudaMemcpyDeviceToHost);
    printf("31 squared came back as %d.\n", last);
    return last != 31 * 31;
}
