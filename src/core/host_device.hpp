#pragma once

// For code that is compiled both for the CPU and, by nvcc, for the GPU.

#ifdef __CUDACC__
#define CHRONOFLEET_HD __host__ __device__
#else
#define CHRONOFLEET_HD
#endif

// Before a short loop, whose arrays must stay in registers.
#if defined(__CUDA_ARCH__)
#define CHRONOFLEET_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define CHRONOFLEET_UNROLL
#else
#define CHRONOFLEET_UNROLL _Pragma("GCC unroll 9")
#endif
