#include <cuda.h>
#include <nvrtc.h>

#include <stdexcept>
#include <string>

void check(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  const char* message = nullptr;
  cuGetErrorString(result, &message);
  throw std::runtime_error(message ? message : "unknown driver error");
}

// Compiles CUDA source to machine code for the card in use.
std::string compile(const std::string& source) {
  CUdevice device;
  int major, minor;
  check(cuCtxGetDevice(&device));
  check(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
  check(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
  std::string target = "--gpu-architecture=sm_" + std::to_string(10 * major + minor);
  const char* options[] = {target.c_str()};

  nvrtcProgram program;
  nvrtcCreateProgram(&program, source.c_str(), "formula.cu", 0, nullptr, nullptr);
  size_t size;
  if (nvrtcCompileProgram(program, 1, options) != NVRTC_SUCCESS) {
    nvrtcGetProgramLogSize(program, &size);
    std::string log(size, '\0');
    nvrtcGetProgramLog(program, log.data());
    nvrtcDestroyProgram(&program);
    throw std::runtime_error(log);
  }
  nvrtcGetCUBINSize(program, &size);
  std::string cubin(size, '\0');
  nvrtcGetCUBIN(program, cubin.data());
  nvrtcDestroyProgram(&program);
  return cubin;
}

void solve(const char* formula, float* values, int n, int steps) {
  // extern "C" keeps the kernel's name as it is written, so that it can be looked up.
  std::string source = R"(
    extern "C" __global__ void apply(float* values, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i >= n) return;
      float x = values[i];
      values[i] = )" + std::string(formula) + ";\n}";

  // Compiling and loading cost as much as thousands of launches, so they stay out of the loop.
  CUmodule module;
  CUfunction apply;
  check(cuModuleLoadData(&module, compile(source).data()));
  check(cuModuleGetFunction(&apply, module, "apply"));

  void* arguments[] = {&values, &n};  // the address of each argument, even of a pointer
  for (int step = 0; step < steps; step++)
    check(cuLaunchKernel(apply, (n + 255) / 256, 1, 1, 256, 1, 1, 0, nullptr, arguments, nullptr));

  check(cuCtxSynchronize());  // the code must stay loaded while it runs
  check(cuModuleUnload(module));
}
