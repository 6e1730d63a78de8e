#include "report/answers.hpp"

namespace chronofleet::detail {

std::string describe_surrogate(const Table& /*summary*/) { return {}; }

}  // namespace chronofleet::detail
