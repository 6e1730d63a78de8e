#pragma once

#include "analysis/sensitivity/surrogate_indices.hpp"

namespace chronofleet::detail {

/// Turns the indices of each output into a summary's keys, and into warnings.
class SensitivitySummary {
 public:
  /// `effective_rows` are those of a calibration's draws, or 0 with none.
  SensitivitySummary(const Domain& domain, bool by_surrogate, double effective_rows)
      : domain_(domain), by_surrogate_(by_surrogate), effective_rows_(effective_rows) {}

  void add(const std::string& output, const SobolIndices& indices);
  void add(const std::string& output, const SurrogateIndices& found);
  void add_constant(const std::string& output) { constant_.emplace_back(output); }
  /// Too few runs gave it.
  void add_scarce(const std::string& output) { scarce_.push_back(output); }

  /// `ended` counts the trials so far.
  void write(std::int64_t ended, Table& summary, List& warnings) const;

 private:
  void warn_of_direct(std::int64_t ended, List& warnings) const;
  void warn_of_surrogates(std::int64_t ended, List& warnings) const;

  const Domain& domain_;
  bool by_surrogate_;
  double effective_rows_;
  Table first_;
  Table total_;
  Table first_ci_;
  Table total_ci_;
  Table validation_;
  Table kinds_;
  List constant_;

  std::vector<std::string> scarce_;
  std::vector<std::string> wide_;
  std::vector<std::string> thinly_supported_;
  std::vector<std::string> poorly_fitted_;
  std::vector<std::string> clustered_in_;
  double widest_ = 0;
};

}  // namespace chronofleet::detail
