#include "report/answers.hpp"

namespace chronofleet::detail {

std::string describe_robust(const Table& /*summary*/) { return {}; }

}  // namespace chronofleet::detail
