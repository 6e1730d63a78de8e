#pragma once

#include <chronofleet/model.hpp>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "numerics/interpolant.hpp"
#include "numerics/linear.hpp"

namespace chronofleet::detail {

/// Indices into a target's values, ascending.
using TargetRows = std::vector<Index>;

/// Measurements of one output, without gaps.
struct Target {
  std::string name{};
  std::vector<double> values{};
  /// One for each value; empty if unknown.
  std::vector<double> sigmas{};
  /// Where each was measured, such as its time. Empty if the data do not say.
  std::vector<double> abscissas{};
  /// The output that holds the model's abscissas. Empty if values are matched by position.
  std::string along{};
  /// Where each stood in a list of `length`, gaps included.
  std::vector<std::size_t> positions{};
  std::size_t length = 0;
  /// Empty if there is only one.
  std::string experiment{};
  /// Where it came from, and each value's line there. Empty for values in the study itself.
  std::string file{};
  std::vector<std::size_t> lines{};
  /// The positions if a file's blank lines are gaps, for an array of `spread_length`.
  std::vector<std::size_t> spread_positions{};
  std::size_t spread_length = 0;
  /// The size of its larger values, which a few wild ones do not change. It is above 0.
  double magnitude = 1;
  /// The root mean square error of the output, if the model is a surrogate.
  double model_error = 0;

  /// For messages.
  [[nodiscard]] std::string label() const {
    return experiment.empty() ? name : experiment + "." + name;
  }
  /// For messages: "FILE:LINE (NAME = VALUE)", or "NAME[INDEX] = VALUE".
  [[nodiscard]] std::string describe(Index row) const;
  [[nodiscard]] Index size() const { return std::ssize(values); }
  /// 1 / sigma for each of these rows, or 1.
  [[nodiscard]] Vector precisions(const TargetRows& rows) const;
  /// All but these rows.
  [[nodiscard]] TargetRows rows_without(const TargetRows& left_out) const;
};

[[nodiscard]] double magnitude_of(const std::vector<double>& values);

/// A model's outputs cannot be laid against a target.
class Mismatch : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What a run gives for each of a target's values. An array is interpolated along its abscissa. A
/// single number stands for every value.
class Predictor {
 public:
  /// `target` must outlive it. Throws Mismatch if a value lies beyond the model's abscissas by more
  /// than a step of theirs and a shift within these bounds.
  Predictor(const Target& target, const Outputs& outputs, std::pair<double, double> shifts = {});

  /// With data(t) = model(t - shift). Beyond the model's abscissas it holds the nearest value.
  [[nodiscard]] Vector at(const TargetRows& rows, double shift);
  /// The rows for which it does that, at either of these shifts.
  [[nodiscard]] TargetRows uncovered(double least, double most) const;
  /// The mean step of the model's abscissas or the data's, whichever is longer; or infinity.
  [[nodiscard]] double step() const;

 private:
  const Target& target_;
  std::optional<Interpolant> history_;
  // Without a history.
  Vector values_;
};

}  // namespace chronofleet::detail
