#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/surrogates/support.hpp"
#include "core/domain.hpp"
#include "numerics/linear.hpp"

namespace chronofleet::detail {

/// A complete trial, as far as training needs it.
struct Example {
  std::int64_t number = 0;
  /// Shared by trials of one candidate.
  std::int64_t point = 0;
  Config params{};
  Outputs outputs{};
};

/// `declared`, with a range or a choice in place of each distribution that does not hold all of its
/// parameter's values. The examples have every parameter, but for those fixed at null: the derived.
[[nodiscard]] Space covering(const Space& declared, const std::vector<Example>& examples);

/// What a surrogate takes, and the part of that which its training covered.
class SurrogateInputs {
 public:
  /// The model's `defaults` stand for parameters that a caller leaves out. Needs one example.
  SurrogateInputs(const Space& declared, const std::vector<std::string>& constraints,
                  const Table& defaults, const std::vector<Example>& examples);
  /// Throws std::logic_error or InputError if `to_table` did not make it.
  explicit SurrogateInputs(const Table& table);
  [[nodiscard]] Table to_table() const;

  [[nodiscard]] const Domain& domain() const { return domain_; }
  /// Every parameter, with its default, or null if it must be given.
  [[nodiscard]] const Table& defaults() const { return defaults_; }
  /// True if this is a value that the parameter can have, in its range or not. A list of numbers
  /// counts for a profile: `locate` checks its length.
  [[nodiscard]] bool takes(const std::string& name, const Value& value) const;
  /// Adds to `warnings` a sentence for each way in which it is outside the training range, unless
  /// that is there already. Throws InputError if a parameter is unknown, missing or unusable.
  [[nodiscard]] Point locate(const Config& given, std::vector<std::string>& warnings) const;
  /// Points that follow the distributions inside the training range.
  [[nodiscard]] Matrix sample(Index count) const;

 private:
  [[nodiscard]] bool covers(std::size_t axis, double coordinate) const;
  [[nodiscard]] std::string range_warning(std::size_t axis) const;
  [[nodiscard]] Config completed(const Config& given) const;

  Space space_;
  std::vector<std::string> constraints_;
  Domain domain_;
  Table defaults_;
  // For each axis: its lowest and highest coordinates, or that of each category that was seen.
  std::vector<std::vector<double>> covered_;
  // Format 1 has none.
  std::optional<TrainingSupport> support_;
};

}  // namespace chronofleet::detail
