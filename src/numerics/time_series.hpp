#pragma once

#include <chronofleet/model.hpp>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace chronofleet::detail {

using Series = std::vector<double>;

/// True for "time", "t", "Zeit", "Elapsed Time (s)" and the others that
/// docs/reference/data-files.md lists.
[[nodiscard]] bool is_time_name(std::string_view name);

/// The name of the array that holds a model's times: "time", or else one that ascends and has a
/// name for time. Empty if there is none. Here and below, `along` names another in its place.
[[nodiscard]] std::string clock_of(const Outputs& outputs, const std::string& along = {});

/// That array, or null.
[[nodiscard]] const Series* clock_values(const Outputs& outputs, const std::string& along = {});
/// That array, if it ascends and has one for each of these values. Otherwise null.
[[nodiscard]] const Series* times_of(const Outputs& outputs, const Series& values,
                                     const std::string& along);

/// Lays the histories of runs side by side, where their times differ.
class CommonTimes {
 public:
  explicit CommonTimes(std::string along) : along_(std::move(along)) {}

  void add(const Outputs& run);

  /// That which all runs have, or that which any has.
  enum class Span : std::uint8_t { shared, whole };
  /// Times that lie closest where the runs' own do. Empty if they are the same in all runs, or some
  /// run has none.
  [[nodiscard]] Series grid(Span span = Span::shared) const;
  /// That, or the times that all runs have.
  [[nodiscard]] Series times(Span span = Span::shared) const;

 private:
  std::string along_;
  // Those of the first runs, and of the run that ends last.
  Series pooled_;
  Series longest_;
  std::size_t runs_ = 0;
  std::size_t most_ = 0;
  double start_ = -HUGE_VAL;
  double end_ = HUGE_VAL;
  bool differ_ = false;
  bool all_timed_ = true;
};

/// The span that each of these times stands for, by the trapezoid rule, over the average span.
[[nodiscard]] Series span_weights(const Series& times);

/// The mean and variance of each entry of a history, over the runs that have it.
class EntryMoments {
 public:
  /// NaN is no value.
  void add(const Series& history);
  [[nodiscard]] std::size_t size() const { return counts_.size(); }
  /// NaN if no run has the entry.
  [[nodiscard]] double mean(std::size_t entry) const {
    return counts_[entry] > 0 ? means_[entry] : NAN;
  }
  [[nodiscard]] double variance(std::size_t entry) const {
    return squares_[entry] / counts_[entry];
  }

 private:
  Series counts_;
  Series means_;
  Series squares_;
};

/// One history, or the clock itself, on a grid. It is NaN beyond its span.
[[nodiscard]] Series on_grid(const Series& times, const Series& values, Series grid);
/// The outputs with their clock and every history on a grid within their span. An empty one changes
/// none.
[[nodiscard]] Outputs on_grid(Outputs outputs, const Series& grid, const std::string& along);

}  // namespace chronofleet::detail
