#pragma once

#include <chronofleet/model.hpp>
#include <cmath>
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

  /// The times of the run that ends first, within the span that all have. Empty if they are the
  /// same in all runs, or some run has none.
  [[nodiscard]] Series grid() const;

 private:
  std::string along_;
  Series shortest_;
  double start_ = -HUGE_VAL;
  bool differ_ = false;
  bool all_timed_ = true;
};

/// One history, or the clock itself, on a grid. It is NaN beyond its span.
[[nodiscard]] Series on_grid(const Series& times, const Series& values, Series grid);
/// The outputs with their clock and every history on a grid within their span. An empty one changes
/// none.
[[nodiscard]] Outputs on_grid(Outputs outputs, const Series& grid, const std::string& along);

}  // namespace chronofleet::detail
