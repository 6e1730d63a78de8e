#pragma once

#include "study/plan/plan.hpp"

namespace chronofleet::detail {

/// It has a workflow for each alternative of Study::workflow.
[[nodiscard]] Registry registry();

/// Read and completed. Throws InputError.
[[nodiscard]] Plan make_plan(const Study& study);
/// Of the study in this folder, with the options of a Result's `question`. Throws InputError.
[[nodiscard]] Plan stored_plan(const std::filesystem::path& dir, const Table& question = {});

}  // namespace chronofleet::detail
