#include "report/answers.hpp"

namespace chronofleet::detail {

std::string describe_uq(const Table& /*summary*/) { return {}; }

}  // namespace chronofleet::detail
