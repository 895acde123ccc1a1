// Somebody else's program on the card, for gpu.sh. With an argument, it takes all the memory that it can.
#include <cstdio>
#include <unistd.h>

constexpr unsigned STAY_SECONDS = 60;

int main(int argc, char **) {
    void *block;
    cudaFree(nullptr);
    for (size_t bytes = size_t(1) << 34; argc > 1 && bytes >= 1 << 20; bytes /= 4)
        while (cudaMalloc(&block, bytes) == cudaSuccess) {
        }
    puts("ready");
    fflush(stdout);
    sleep(STAY_SECONDS);
}
