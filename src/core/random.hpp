#pragma once

#include <cstdint>

namespace chronofleet::detail {

/// SplitMix64's output function (Steele, Lea and Flood, 2014): a bijection that mixes well.
[[nodiscard]] constexpr std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

/// A stream fixed by a seed and an index. The standard library's distributions differ between
/// versions, which would change a study that is resumed after an upgrade; these do not.
class Random {
 public:
  Random(std::uint64_t seed, std::int64_t index)
      : state_(mix(mix(seed + gamma) + static_cast<std::uint64_t>(index))) {}

  std::uint64_t bits() { return mix(state_ += gamma); }
  /// In (0, 1), ends excluded.
  double uniform() { return (static_cast<double>(bits() >> 12U) + 0.5) * 0x1p-52; }
  /// In [0, count).
  std::uint64_t below(std::uint64_t count) { return bits() % count; }
  double normal();

 private:
  static constexpr std::uint64_t gamma = 0x9e3779b97f4a7c15U;
  std::uint64_t state_;
};

/// Below 2^31, and different for each of a study's first 2^31 trials.
[[nodiscard]] std::uint32_t trial_seed(std::uint64_t study_seed, std::int64_t number);

/// The standard normal distribution function, Φ.
[[nodiscard]] double normal_cdf(double score);
/// Its inverse, within ±9.
[[nodiscard]] double normal_quantile(double probability);

}  // namespace chronofleet::detail
