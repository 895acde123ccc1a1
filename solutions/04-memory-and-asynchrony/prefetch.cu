#include <thrust/execution_policy.h>
#include <thrust/transform.h>

enum Processor { CPU, GPU };

// Starts moving managed memory, on systems that can. The call's arguments changed in CUDA 13.
void prefetch(const void* start, size_t bytes, Processor to) {
  int supported = 0;
  cudaDeviceGetAttribute(&supported, cudaDevAttrConcurrentManagedAccess, 0);
  if (!supported) return;
#if CUDART_VERSION >= 13000
  cudaMemLocation place = {to == GPU ? cudaMemLocationTypeDevice : cudaMemLocationTypeHost, 0};
  cudaMemPrefetchAsync(start, bytes, place, 0);
#else
  cudaMemPrefetchAsync(start, bytes, to == GPU ? 0 : cudaCpuDeviceId);
#endif
}

// Stands in for writing a file: the CPU reads every sample, and returns a checksum.
unsigned save(const int* samples, int n) {
  unsigned checksum = 0;
  for (int i = 0; i < n; i++) checksum += samples[i];
  return checksum;
}

unsigned solve(const int* quiet, int* loud, int n) {
  size_t bytes = n * sizeof(int);
  prefetch(quiet, bytes, GPU);
  prefetch(loud, bytes, GPU);  // a write to a missing page faults, just as a read does
  thrust::transform(thrust::device, quiet, quiet + n, loud,
                    [] __host__ __device__ (int sample) { return 3 * sample; });

  // The CPU has no more use for quiet, so only loud comes back.
  prefetch(loud, bytes, CPU);
  cudaDeviceSynchronize();  // or the CPU would run ahead of the pages
  return save(loud, n);
}
