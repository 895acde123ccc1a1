#include <cstdio>
#include <cuda_fp16.h>
#include <cutlass/epilogue/thread/linear_combination_relu.h>
#include <cutlass/gemm/device/gemm.h>

using cutlass::half_t;
using cutlass::gemm::GemmShape;
using cutlass::layout::RowMajor;

// max(0, alpha * sum + beta * source), four floats at a time, on the sums' way out.
using Epilogue = cutlass::epilogue::thread::LinearCombinationRelu<float, 4>;

using Gemm = cutlass::gemm::device::Gemm<
    half_t, RowMajor, half_t, RowMajor, float, RowMajor,  // a, b and c
    float,                                                // the sums
    cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80,
    GemmShape<128, 128, 32>,  // a block's tile, and one step along k
    GemmShape<64, 64, 32>,    // a warp's part
    GemmShape<16, 8, 16>,     // one tensor-core instruction
    Epilogue,
    cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<>,  // which block takes which tile
    4>;                                                            // buffers in the pipeline

void solve(const half* a, const half* b, const float* bias, float* c, int m, int n, int k) {
  Gemm::Arguments arguments({m, n, k},
                            {reinterpret_cast<const half_t*>(a), k},
                            {reinterpret_cast<const half_t*>(b), n},
                            {bias, 0},      // the source: with a stride of 0, every row is bias
                            {c, n},         // the destination
                            {1.0f, 1.0f});  // alpha and beta
  Gemm gemm;
  cutlass::Status status = gemm(arguments);
  if (status != cutlass::Status::kSuccess) printf("%s\n", cutlassGetStatusString(status));
}
