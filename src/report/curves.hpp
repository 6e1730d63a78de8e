#pragma once

#include <chronofleet/value.hpp>
#include <span>
#include <vector>

namespace chronofleet::detail {

/// Values that a figure draws along time, or along the positions in an array.
class Curves {
 public:
  /// No figure has more points of a history.
  static constexpr std::size_t most_points = 2000;

  /// `labels` has "output", and whatever else says whose the values are. Each of `values` has a
  /// number for each of `places`, in any order. With no `places`, they are 0, 1, 2 and so on.
  Curves(Table labels, bool timed, std::span<const double> places,
         const Named<std::span<const double>>& values, std::size_t most = most_points);

  /// With at most `most` points: in each short stretch, those at which one of the values is lowest
  /// or highest. Every n-th point would miss a peak, and turn a vibration into a slow wave.
  [[nodiscard]] Curves thinned(std::size_t most) const;

  [[nodiscard]] const Table& labels() const { return labels_; }
  /// The labels, "timed", "along" in ascending order, each of the values, and "length": how many
  /// points there were at first.
  [[nodiscard]] Table table() const;

 private:
  Table labels_;
  bool timed_;
  std::size_t length_;
  std::vector<double> places_;
  Named<std::vector<double>> values_;
};

}  // namespace chronofleet::detail
