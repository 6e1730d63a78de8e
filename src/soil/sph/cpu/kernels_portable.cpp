#include "soil/sph/cpu/pair_sums.hpp"

namespace chronofleet::detail::soil {

const Kernels& portable_kernels() {
  static constexpr Kernels kernels = PairSums<xsimd::batch<float, xsimd::default_arch>>::kernels();
  return kernels;
}

const Kernels& best_kernels() {
#ifdef __x86_64__
  if (xsimd::available_architectures().has(xsimd::fma3<xsimd::avx2>())) return avx2_kernels();
#endif
  return portable_kernels();
}

}  // namespace chronofleet::detail::soil
