#pragma once

#include <chronofleet/run.hpp>

#include "study/plan.hpp"

namespace chronofleet::detail {

/// One run of a study whose store exists and whose folder the caller has locked.
Result run_session(Plan plan, std::filesystem::path folder, const ResumeOptions& options,
                   const Monitor& monitor);

}  // namespace chronofleet::detail
