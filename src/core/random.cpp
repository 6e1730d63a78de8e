#include "core/random.hpp"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <numbers>

namespace chronofleet::detail {

double Random::normal() { return normal_quantile(uniform()); }

std::uint32_t trial_seed(std::uint64_t study_seed, std::int64_t number) {
  // Each line is a bijection on 31 bits.
  constexpr std::uint64_t mask = 0x7fffffffU;
  std::uint64_t x = (mix(study_seed + 1) + static_cast<std::uint64_t>(number)) & mask;
  x = ((x ^ (x >> 16U)) * 0x45d9f3bU) & mask;
  x = ((x ^ (x >> 15U)) * 0x2c1b3c6dU) & mask;
  return static_cast<std::uint32_t>(x ^ (x >> 16U));
}

double normal_cdf(double score) { return std::erfc(-score / std::numbers::sqrt2) / 2; }

double normal_quantile(double probability) {
  using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return -std::numbers::sqrt2 *
         boost::math::erfc_inv(2 * std::clamp(probability, 0x1p-62, 1 - 0x1p-53), InDoubles());
}

}  // namespace chronofleet::detail
