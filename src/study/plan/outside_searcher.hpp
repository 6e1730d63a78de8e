#pragma once

#include <chronofleet/record.hpp>
#include <optional>
#include <vector>

namespace chronofleet::detail {

/// A searcher from another library, which keeps its own state. Python's adapters implement it.
class OutsideSearcher {
 public:
  virtual ~OutsideSearcher() = default;

  struct Suggestion {
    /// A value for each parameter that varies.
    Config config;
    /// What it needs in order to go on after a resume. It is stored in the trial's note.
    Table state;
  };

  /// Empty if it has none for now.
  virtual std::optional<Suggestion> ask(std::int64_t number) = 0;
  /// What it has just suggested will not be run.
  virtual void decline(std::int64_t number) = 0;
  /// Every trial that ends, those that it did not propose and those of earlier runs included.
  /// `margins` has one for each limit, which is met if that is at most 0.
  virtual void tell(const TrialRecord& trial, const std::vector<double>& margins,
                    const Table& state) = 0;
};

}  // namespace chronofleet::detail
