#pragma once

#include <chronofleet/run.hpp>

#include "store/folder.hpp"
#include "study/plan/plan.hpp"

namespace chronofleet::detail {

/// One run of a study whose store exists and whose folder the caller has locked. With no trial to
/// run, the model is loaded only if the caller has `named_model`, to see that it is the same.
/// `write_report` is called on another thread while trials run.
Result run_session(Plan plan, const Folder& folder, const ResumeOptions& options, bool named_model,
                   const Monitor& monitor, std::function<void()> write_report);

}  // namespace chronofleet::detail
