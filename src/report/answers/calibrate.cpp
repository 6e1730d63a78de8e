#include "report/answers.hpp"

namespace chronofleet::detail {

std::string describe_posterior(const Table& /*summary*/) { return {}; }

}  // namespace chronofleet::detail
