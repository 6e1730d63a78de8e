#pragma once

#include <string>
#include <vector>

#include "study/plan/plan.hpp"

namespace chronofleet::detail {

/// The runs that a user listed.
struct Cases {
  /// Every name that some case has: parameters, and labels that only pass through.
  std::vector<std::string> names;
  /// Each with the study's fixed parameters filled in.
  std::vector<Config> configs;
  std::vector<std::string> warnings;
};

/// From the plan's sheet, or from the list `listed`. Throws InputError.
[[nodiscard]] Cases read_cases(const Plan& plan, const Value& listed);
/// The rows of the plan's `draws`, if it has any, with nothing filled in. Throws InputError.
[[nodiscard]] Cases read_draws(const Plan& plan);

}  // namespace chronofleet::detail
