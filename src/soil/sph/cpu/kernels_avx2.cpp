// The only file that is compiled with -mavx2 -mfma.

#ifdef __x86_64__
#include "soil/sph/cpu/pair_sums.hpp"

namespace chronofleet::detail::soil {

const Kernels& avx2_kernels() {
  static constexpr Kernels kernels =
      PairSums<xsimd::batch<float, xsimd::fma3<xsimd::avx2>>>::kernels();
  return kernels;
}

}  // namespace chronofleet::detail::soil
#endif
