// The math library, half precision and integer intrinsics. Real results are printed to four digits, since
// approximate instructions may differ from a GPU's in their last bits.
#include <cstdio>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

constexpr int samples = 4, real_count = 28, word_count = 16;

__global__ void reals(const float *inputs, double *results) {
    float x = inputs[threadIdx.x];
    double y = x;
    __half2 pair = __floats2half2_rn(x, -x / 3);
    __nv_bfloat16 coarse = __float2bfloat16(x);
    double values[real_count] = {
        expf(x),
        logf(x),
        sinf(x * 1e6f),
        tanhf(x),
        powf(x, 2.5f),
        erff(x),
        rsqrtf(x),
        atan2f(x, -1),
        fmodf(100, x),
        cbrtf(x),
        __expf(x),
        __fdividef(1, x),
        __logf(x),
        __fadd_rd(x, 1e-9f),
        exp(y),
        log1p(y),
        cos(y * 1e12),
        pow(y, -1.5),
        tgamma(y),
        normcdfinv(1 / (1 + y)),
        rsqrt(y),
        hypot(y, 3.0),
        rint(y),
        __low2float(__hfma2(pair, pair, pair)),
        __high2float(h2exp(pair)),
        __half2float(hsqrt(__low2half(pair))),
        __bfloat162float(coarse * coarse + coarse),
        __bfloat162float(__hdiv(__float2bfloat16(1), coarse)),
    };
    for (int i = 0; i < real_count; i++) results[i * samples + threadIdx.x] = values[i];
}

__global__ void words(const unsigned *inputs, unsigned *results) {
    unsigned a = inputs[threadIdx.x], b = inputs[(threadIdx.x + 1) % samples];
    unsigned long long wide = (unsigned long long)a << 32 | b;
    unsigned values[word_count] = {
        __brev(a),
        (unsigned)(__clz(a) + 100 * __ffs(a) + 10000 * __popcll(wide)),
        __byte_perm(a, b, 0x6241),
        __funnelshift_l(a, b, 7),
        __umulhi(a, b),
        (unsigned)__umul64hi(wide, wide),
        (unsigned)__mul24(a, b),
        __usad(a, b, 1),
        __urhadd(a, b),
        __dp4a(a, b, 5u),
        __vaddss4(a, b),
        __vabsdiffu4(a, b),
        __vcmpgts2(a, b),
        __vavgu2(a, b),
        (unsigned)((unsigned __int128)wide * wide / (b | 1) >> 40),
        __float_as_uint(__uint2float_rz(a)),
    };
    for (int i = 0; i < word_count; i++) results[i * samples + threadIdx.x] = values[i];
}

struct Data {
    float real_inputs[samples];
    unsigned word_inputs[samples];
    double reals[real_count][samples];
    unsigned words[word_count][samples];
};

int main() {
    Data *data;
    cudaMallocManaged(&data, sizeof *data);
    *data = Data{{0.3f, 1.0f, 2.5f, 17.1f}, {1, 0x80000000, 0xdeadbeef, 0x7f80ff01}};
    reals<<<1, samples>>>(data->real_inputs, data->reals[0]);
    words<<<1, samples>>>(data->word_inputs, data->words[0]);
    cudaDeviceSynchronize();
    for (auto &row : data->reals) printf("%.4g %.4g %.4g %.4g\n", row[0], row[1], row[2], row[3]);
    for (auto &row : data->words) printf("%08x %08x %08x %08x\n", row[0], row[1], row[2], row[3]);
    cudaFree(data);
}
