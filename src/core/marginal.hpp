#pragma once

#include <chronofleet/space.hpp>
#include <cmath>
#include <functional>
#include <string>

namespace chronofleet::detail {

/// A continuous distribution, perhaps truncated, as a rising function of a normal score z: its
/// value is F⁻¹(Φ(z)). Each half is worked out from its own tail, so both keep their digits.
class Marginal {
 public:
  /// True of the distributions that are not linear in a uniform or a normal variable, nor in its
  /// logarithm, nor a list.
  [[nodiscard]] static bool describes(const Distribution& distribution);

  /// `key` is the parameter's. Throws InputError if the distribution makes no sense.
  Marginal(const std::string& key, const Distribution& distribution);

  [[nodiscard]] double value(double score) const;
  /// NaN for a value that cannot occur.
  [[nodiscard]] double score(double value) const;
  /// The ends of its values, which may be infinite.
  [[nodiscard]] double low() const { return low_; }
  [[nodiscard]] double high() const { return high_; }

  /// Further scores have the same value, and a chance below 1e-18.
  static constexpr double furthest = 9;
  /// The values of a `tabulated` distribution are those at even scores between ± this.
  static constexpr double tabulated_reach = 8;

  /// The chance below or above a value, and the inverses.
  struct Tails {
    std::function<double(double)> below, above, with_below, with_above;
    double low = -HUGE_VAL;
    double high = HUGE_VAL;
  };

 private:
  Tails tails_;
  double low_;
  double high_;
  // The chances that the bounds cut off, and what is left.
  double cut_below_ = 0;
  double cut_above_ = 0;
  double mass_ = 1;
};

/// The two ends of `bounds`, infinite where there is none. Throws InputError.
[[nodiscard]] std::pair<double, double> bounds_of(const std::string& key,
                                                  const Distribution& distribution);

}  // namespace chronofleet::detail
