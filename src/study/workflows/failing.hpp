#pragma once

#include <chronofleet/record.hpp>

namespace chronofleet::detail {

/// For a trial that ran to its end, but whose outputs are of no use to the workflow.
inline void fail_trial(TrialRecord& trial, std::string error) {
  trial.status = Status::failed;
  trial.error = std::move(error);
  trial.objective.reset();
}

}  // namespace chronofleet::detail
