#pragma once

// The curves of a report, from what a study has in its summary and its store.

#include <map>
#include <vector>

#include "report/curves.hpp"
#include "store/reader.hpp"

namespace chronofleet::detail {

/// Of a calibration's "predictive".
[[nodiscard]] std::vector<Curves> predictive_curves(const Table& predictive, bool by_experiment);

/// The profiles among these parameters, at their knots.
[[nodiscard]] std::vector<Curves> profile_curves(const Config& params);

/// The array outputs of a few trials.
class Histories {
 public:
  /// A random few are kept, of those that are complete and have an array.
  void offer(const TrialRecord& trial);

  /// By output, and then by trial.
  [[nodiscard]] std::vector<Curves> read(const StoreReader& store);
  /// How many "trials" there were to choose from, and whether `read` found "more_outputs".
  [[nodiscard]] Table facts() const;

 private:
  std::map<std::uint64_t, std::int64_t> by_lot_;
  std::int64_t offered_ = 0;
  bool more_outputs_ = false;
};

}  // namespace chronofleet::detail
