#pragma once

#include <map>
#include <set>

#include "analysis/surrogates/inputs.hpp"
#include "study/plan/plan.hpp"

namespace chronofleet::detail {

/// Keeps complete trials to train on. Of too many it keeps a random sample, which does not depend
/// on the order in which they came.
class Examples {
 public:
  /// `outputs` are those to keep, with their abscissa. Empty: all.
  Examples(std::vector<std::string> outputs, std::string along)
      : outputs_(std::move(outputs)), along_(std::move(along)) {}

  void add(const TrialRecord& trial);
  [[nodiscard]] std::int64_t offered() const { return offered_; }
  [[nodiscard]] std::vector<Example> in_order() const;

 private:
  std::vector<std::string> outputs_;
  std::string along_;
  std::map<std::uint64_t, Example> by_lot_;
  std::uint64_t lowest_dropped_ = UINT64_MAX;
  std::size_t numbers_ = 0;
  std::int64_t offered_ = 0;
};

/// A study's copy of the trials that it took over from another.
struct StoredExamples {
  /// Each has every parameter.
  std::vector<Example> examples{};
  /// As in TrainingOptions.
  bool crowded = false;
  /// The versions of the model that ran them.
  std::set<std::string> fingerprints{};
  /// About trials and parameters that were left out.
  std::vector<std::string> warnings{};
};

/// For the store's meta table, and back.
[[nodiscard]] std::string write_examples(const StoredExamples& stored);
[[nodiscard]] StoredExamples read_examples(std::string_view bytes);

/// Copies the code that was left with the other study, once trials are to run. Throws
/// InputError.
void take_code(Plan& plan);

}  // namespace chronofleet::detail
