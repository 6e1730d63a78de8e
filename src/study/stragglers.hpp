#pragma once

#include <set>

#include "exec/executor.hpp"

namespace chronofleet::detail {

/// Points out trials that take far longer than the rest, such as one whose loop never ends.
class Stragglers {
 public:
  struct Constants {
    static constexpr double times_the_mean = 10;
    static constexpr double least_seconds = 10;
    /// While no trial is complete.
    static constexpr double seconds_for_the_first = 600;
    static constexpr std::size_t most_named = 20;
  };

  /// `timeout` is the study's.
  explicit Stragglers(std::optional<double> timeout) : timeout_(timeout) {}

  void add(const TrialRecord& trial);
  /// A message for each that has not been named yet.
  [[nodiscard]] std::vector<std::string> find(const Executor& executor);

 private:
  std::optional<double> timeout_;
  double seconds_ = 0;
  double complete_ = 0;
  double next_look_ = 0;
  std::set<std::int64_t> named_;
};

}  // namespace chronofleet::detail
