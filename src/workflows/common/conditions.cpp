#include "workflows/common/conditions.hpp"

#include <fmt/format.h>

#include "core/domain.hpp"

namespace chronofleet::detail {

void check_conditions(const Plan& plan, const std::string& key, const Space& conditions,
                      const std::vector<std::string>& drawn) {
  Study together = plan.study;
  for (const auto& [name, distribution] : conditions) {
    const Distribution* also = plan.study.parameters.find(name);
    if (also != nullptr && also->kind != Distribution::Kind::fixed) {
      throw InputError(fmt::format("{}.{}", key, name),
                       "it also varies in [parameters]. Remove it from one of the two.");
    }
    together.parameters.set(name, distribution);
  }
  try {
    (void)Domain(conditions);
    check_parameters(together, plan.model, drawn);
  } catch (const InputError& error) {
    const std::string_view prefix = "parameters.";
    if (!error.key().starts_with(prefix)) throw;
    const std::string name = error.key().substr(prefix.size());
    if (!conditions.contains(name)) throw;
    throw InputError(key + "." + name, std::string(error.what()).substr(error.key().size() + 2));
  }
}

}  // namespace chronofleet::detail
