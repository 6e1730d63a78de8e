#include "study/workflow.hpp"

namespace chronofleet::detail {

template <>
std::unique_ptr<Workflow> build_workflow(const Plan& /*plan*/, const CalibrateOptions& /*options*/,
                                         const std::vector<Run>& /*runs*/) {
  throw InputError("calibrate", "this version does not have this workflow.");
}

}  // namespace chronofleet::detail
