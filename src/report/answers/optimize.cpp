#include "report/answers.hpp"

namespace chronofleet::detail {

std::string describe_optimum(const Table& summary) { return describe_best(summary); }

}  // namespace chronofleet::detail
