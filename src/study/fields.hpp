#pragma once

// The keys of each table in a study file, listed once for reading and writing.

#include <array>
#include <chronofleet/study.hpp>
#include <string_view>

namespace chronofleet::detail {

/// In the order of Study::workflow's alternatives.
inline constexpr std::array<std::string_view, 2> workflow_names{"doe", "estimate"};

constexpr auto names_of(Rule /*tag*/) {
  return std::array<std::string_view, 3>{"ls", "mle", "map"};
}
constexpr auto names_of(Design /*tag*/) {
  return std::array<std::string_view, 3>{"factorial", "lhs", "sobol"};
}

void fields(auto& visit, RunOptions& options) {
  visit("workers", options.workers);
  visit("cpus", options.cpus);
  visit("timeout", options.timeout);
  visit("retries", options.retries);
  visit("recycle_after", options.recycle_after);
  visit("reproducible", options.reproducible);
  visit("max_time", options.max_time);
  visit("inputs", options.inputs);
}

void fields(auto& visit, DoeOptions& options) {
  visit("design", options.design);
  visit("trials", options.trials);
  visit("levels", options.levels);
  visit("cases", options.cases);
}

void fields(auto& visit, EstimateOptions& options) {
  visit("targets", options.targets);
  visit("data", options.data);
  visit("rule", options.rule);
  visit("sigma", options.sigma);
  visit("search", options.search);
  visit("trials", options.trials);
}

}  // namespace chronofleet::detail
