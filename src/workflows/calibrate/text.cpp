#include "workflows/calibrate/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "report/format.hpp"
#include "workflows/common/fit_answer.hpp"
#include "workflows/common/text.hpp"

namespace chronofleet::detail {
namespace {

std::vector<std::string> row_of(const std::string& name, const Table& marginal) {
  if (const Value& interval = marginal.at("interval"); !interval.is_null()) {
    const Value& deviation = marginal.at("std");
    // An end far nearer to zero than the deviation keeps two digits of its own.
    const auto end = [&](const Value& one) {
      return brief(one, std::min(deviation.number(), std::abs(one.number())));
    };
    return {name, brief(marginal.at("mean"), deviation), "± " + brief(deviation, deviation),
            fmt::format("{} to {}", end(interval.list().at(0)), end(interval.list().at(1)))};
  }
  std::vector<std::string> shares;
  if (const Value* probabilities = marginal.find("probabilities")) {
    for (const auto& [value, share] : probabilities->table()) {
      if (share.number() >= 0.005)
        shares.push_back(fmt::format("{} {:.0f}%", value, 100 * share.number()));
    }
  }
  return {name, "", "", fmt::format("{}", fmt::join(shares, ", "))};
}

}  // namespace

std::string describe_posterior(const Table& summary) {
  if (summary.at("posterior").is_null()) return {};
  std::vector<std::vector<std::string>> rows{{"", "mean", "std", "95% interval"}};
  for (const auto& [name, marginal] : summary.at("posterior").table())
    rows.push_back(row_of(name, marginal.table()));
  std::ranges::move(nuisance_rows(summary), std::back_inserter(rows));
  for (const auto& [name, marginal] : summary.at("noise").table())
    rows.push_back(row_of("noise of " + name, marginal.table()));
  return fmt::format(
      "\nPosterior:\n{}{}{}\n", aligned(rows) + describe_noise(summary),
      describe_correlations(summary),
      summary.at("converged").boolean()
          ? fmt::format("Converged: yes, the trials are worth {:.0f} independent draws.",
                        summary.at("diagnostics").table().at("ess").number())
          : "Converged: NO.");
}

}  // namespace chronofleet::detail
