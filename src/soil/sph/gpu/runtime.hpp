#pragma once

// All that differs between the CUDA build and the host's. There, Thrust runs on OpenMP and the
// "device" is plain memory, so that every kernel can be tested with no GPU.

#include <thrust/execution_policy.h>
#include <thrust/system_error.h>

#include <cstdint>
#include <cstring>
#include <string>

#include "core/host_device.hpp"

#ifdef __CUDACC__
#include <cuda_runtime.h>
#include <thrust/system/cuda/error.h>
#else
#include <unistd.h>
#endif

namespace chronofleet::detail::soil::gpu {

using Index = std::uint32_t;

/// In bytes.
struct DeviceMemory {
  std::size_t free, total;
};

#ifdef __CUDACC__

// Each thread has a stream of its own, so that several soils can share a card.

inline void check(cudaError_t error) {
  if (error != cudaSuccess) throw thrust::system_error(error, thrust::cuda_category());
}

inline cudaDeviceProp properties() {
  cudaDeviceProp found{};
  check(cudaGetDeviceProperties(&found, 0));
  return found;
}

inline std::string device_name() { return properties().name; }

inline std::string device_absence() {
  int count = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  if (error == cudaErrorInsufficientDriver) {
    return "CUDA needs a GPU and NVIDIA's driver, which is missing or older than CUDA " +
           std::to_string(CUDART_VERSION / 1000) + ". Install it";
  }
  if (error != cudaSuccess) {
    return std::string("CUDA finds no GPU (") + cudaGetErrorString(error) +
           "). On a cluster, ask for one with gpus";
  }
  if (properties().major < 8)
    return "the GPU, " + device_name() + ", has a CUDA capability below 8.0. Use a newer one";
  const cudaError_t opening = cudaSetDevice(0);
  if (opening == cudaSuccess) return {};
  return std::string("CUDA cannot open the GPU (") + cudaGetErrorString(opening) + "). Free it";
}

inline DeviceMemory device_memory() {
  DeviceMemory memory{};
  check(cudaMemGetInfo(&memory.free, &memory.total));
  return memory;
}

/// Null if there is no room.
inline void* device_allocate(std::size_t bytes) {
  void* memory = nullptr;
  if (cudaMalloc(&memory, bytes) == cudaSuccess) return memory;
  // This also clears it.
  if (const cudaError_t error = cudaGetLastError(); error != cudaErrorMemoryAllocation)
    check(error);
  return nullptr;
}
inline void device_free(void* memory) { cudaFree(memory); }

/// Either way. The host's memory must not be pinned: only then is it done with when this returns.
inline void copy_bytes(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cudaStreamPerThread));
}
inline void wait_for_device() { check(cudaStreamSynchronize(cudaStreamPerThread)); }

template <class Allocator>
auto policy_with(Allocator& scratch) {
  return thrust::cuda::par_nosync(scratch).on(cudaStreamPerThread);
}

template <class Kernel>
__global__ void run_kernel(const __grid_constant__ Kernel kernel, Index count) {
  if (const Index i = blockIdx.x * blockDim.x + threadIdx.x; i < count) kernel(i);
}

/// Calls kernel(i) for each i below `count`, in any order.
template <class Kernel>
void launch(Index count, const Kernel& kernel) {
  constexpr Index block = 128;
  if (count == 0) return;
  run_kernel<<<(count + block - 1) / block, block, 0, cudaStreamPerThread>>>(kernel, count);
  check(cudaGetLastError());
}

#else

inline std::string device_name() { return "the host"; }
inline std::string device_absence() { return {}; }

inline DeviceMemory device_memory() {
  const auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return {bytes, bytes};
}

// It is filled with NaNs, so that a kernel that reads what nothing wrote fails its tests.
inline void* device_allocate(std::size_t bytes) {
  return std::memset(operator new(bytes), 0xff, bytes);
}
inline void device_free(void* memory) { operator delete(memory); }

inline void copy_bytes(void* to, const void* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
}
inline void wait_for_device() {}

template <class Allocator>
auto policy_with(Allocator& scratch) {
  return thrust::device(scratch);
}

// Backwards, so that a kernel that relies on the order fails its tests.
template <class Kernel>
void launch(Index count, const Kernel& kernel) {
#pragma omp parallel for if (count > 2000)
  for (Index i = count; i > 0; --i) kernel(i - 1);
}

#endif

}  // namespace chronofleet::detail::soil::gpu
