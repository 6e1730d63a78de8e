#include "study/step_effects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "numerics/time_series.hpp"

namespace chronofleet::detail {

double change_in(const RefinedTrial& trial, const std::string& output) {
  const auto* before = std::get_if<double>(trial.recorded.outputs.find(output));
  const auto* after = std::get_if<double>(trial.finer.find(output));
  const bool moves = std::ranges::count(trial.convergence, output, &StepConvergence::output) > 0;
  return before != nullptr && after != nullptr && moves ? *after - *before : 0;
}

std::vector<StepEffect> number_effects(const StoreReader& store, const RefinedTrials& trials) {
  const std::vector<std::string> names = trials.front().recorded.outputs.names();
  EntryMoments moments;
  store.scan(false, [&](const Row& row) {
    if (row.pending || row.trial.status != Status::complete) return;
    Series numbers;
    for (const std::string& name : names) {
      const auto* number = std::get_if<double>(row.trial.outputs.find(name));
      numbers.push_back(number != nullptr ? *number : NAN);
    }
    moments.add(numbers);
  });
  std::vector<StepEffect> effects;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (std::isnan(moments.mean(i))) continue;
    double change = 0;
    for (const RefinedTrial& trial : trials)
      change = std::max(change, std::abs(change_in(trial, names[i])));
    const double deviation = std::sqrt(moments.variance(i));
    const double allowance = std::max(deviation / 10, std::abs(moments.mean(i)) / 1000);
    effects.push_back(
        {names[i], change, allowance, change <= allowance,
         fmt::format("{} changes by up to {:.3g}, and its std among the trials is {:.3g}.",
                     names[i], change, deviation)});
  }
  return effects;
}

std::vector<StepEffect> history_effects(const RefinedTrials& trials) {
  constexpr double allowance = 0.05;
  Named<double> errors;
  for (const RefinedTrial& trial : trials) {
    for (const StepConvergence& found : trial.convergence) {
      if (std::holds_alternative<double>(trial.recorded.outputs.at(found.output))) continue;
      errors.set(
          found.output,
          std::max(found.error, errors.contains(found.output) ? errors.at(found.output) : 0));
    }
  }
  std::vector<StepEffect> effects;
  for (const auto& [name, error] : errors) {
    effects.push_back(
        {name, error, allowance, error <= allowance,
         fmt::format("The history {} changes by up to {:.3g}% of its size.", name, 100 * error)});
  }
  return effects;
}

}  // namespace chronofleet::detail
