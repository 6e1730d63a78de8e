#pragma once

#include <chronofleet/error.hpp>
#include <chronofleet/record.hpp>

#include "core/names.hpp"
#include "numerics/time_series.hpp"

namespace chronofleet::detail {

/// For a trial that ran to its end, but whose outputs are of no use to the workflow.
inline void fail_trial(TrialRecord& trial, std::string error) {
  trial.status = Status::failed;
  trial.error = std::move(error);
  trial.objective.reset();
}

/// For the first complete trial of a workflow that describes every output.
inline void require_outputs(const TrialRecord& trial) {
  if (trial.outputs.empty())
    throw InputError("model", "it gives no outputs, so there is nothing to study. Return some.");
}

/// For a workflow whose `along` names the abscissa of its histories, which would otherwise be
/// compared by position. Throws InputError.
inline void require_abscissa(const std::string& key, const std::string& along,
                             const Outputs& outputs) {
  const Series* places = clock_values(outputs, along);
  if (along.empty() || (places != nullptr && std::ranges::is_sorted(*places))) return;
  throw InputError(key + ".along", places != nullptr ? "the output '" + along +
                                                           "' does not ascend. Return it in order."
                                                     : "the model returns no array '" + along +
                                                           "'. " + suggest(along, outputs.names()));
}

}  // namespace chronofleet::detail
