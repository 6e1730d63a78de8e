#pragma once

#include <chronofleet/record.hpp>

#include "numerics/time_series.hpp"

namespace chronofleet::detail {

/// The monotonic arrays among a model's outputs that no parameter has changed so far. Where there
/// is no time, one of them is the abscissa.
class InvariantArrays {
 public:
  /// For each complete trial, any number of times. True if it shows something new.
  bool see(const TrialRecord& trial);

  /// False until two trials with different parameters have been seen. Until then every monotonic
  /// array is among them.
  [[nodiscard]] bool established() const { return established_; }
  /// Those with even steps, or even ratios, come first.
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] const Series& values(const std::string& name) const { return arrays_.at(name); }

 private:
  std::optional<Config> first_;
  bool established_ = false;
  Named<Series> arrays_;
};

/// As `linspace` or `geomspace` makes them.
[[nodiscard]] bool is_regular(const Series& values);
/// As far as both go, and but for rounding.
[[nodiscard]] bool agree(const Series& a, const Series& b, double tolerance);

}  // namespace chronofleet::detail
