#include "report/answers.hpp"

namespace chronofleet::detail {

std::string describe_sensitivity(const Table& /*summary*/) { return {}; }

}  // namespace chronofleet::detail
