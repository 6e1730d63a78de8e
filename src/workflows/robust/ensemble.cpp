#include "workflows/robust/ensemble.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "study/plan/outside_metric.hpp"

namespace chronofleet::detail {

std::vector<double> Ensemble::objectives(std::size_t which) const {
  std::vector<double> values;
  for (const Member& member : members) {
    if (!member.objectives.empty()) values.push_back(member.objectives[which]);
  }
  return values;
}

std::int64_t Ensemble::failed() const { return std::ssize(members) - std::ssize(objectives()); }

std::int64_t Ensemble::within_limits() const {
  return std::ranges::count_if(members, [](const Member& member) {
    return !member.objectives.empty() &&
           std::ranges::all_of(member.margins, [](double margin) { return margin <= 0; });
  });
}

std::vector<double> Ensemble::margins() const {
  std::vector<double> worst;
  for (const Member& member : members) {
    worst.resize(std::max(worst.size(), member.margins.size()), -HUGE_VAL);
    for (std::size_t i = 0; i < member.margins.size(); ++i)
      worst[i] = std::max(worst[i], member.margins[i]);
  }
  return worst;
}

EnsembleMetric::EnsembleMetric(const Study& study, const RobustOptions& options)
    : function_(study.outside_metric) {
  for (const auto& objective : options.objectives)
    signs_.push_back(objective.value == "min" ? 1 : -1);
  if (signs_.empty()) signs_.push_back(options.mode == Mode::min ? 1 : -1);
  if (options.metric != "function") {
    for (const double sign : signs_) formulas_.emplace_back("robust.metric", options.metric, sign);
  } else if (signs_.size() > 1) {
    throw InputError("robust.metric", R"(with 'objectives' it must be a formula, such as "p95".)");
  }
}

void EnsembleMetric::check_can_measure() const {
  if (!formulas_.empty() || function_) return;
  throw InputError("robust.metric",
                   "it is a Python function, so continue the study from Python: cf.resume(dir), or "
                   "for ChRDispersionOpt its script with FLAG_restore_from_previous_session=True.");
}

void EnsembleMetric::measure(Ensemble& ensemble) {
  const std::vector<double> values = ensemble.objectives();
  const std::pair key(ensemble.members.front().trial, std::ssize(values));
  std::vector<double>& metrics = ensemble.metrics;
  metrics.clear();
  if (values.empty()) return;
  if (!formulas_.empty()) {
    for (const RiskMetric& own : formulas_)
      metrics.push_back(own.measure(ensemble.objectives(metrics.size())));
  } else if (function_) {
    std::vector<std::int64_t> trials;
    for (const Ensemble::Member& member : ensemble.members) {
      if (!member.objectives.empty()) trials.push_back(member.trial);
    }
    metrics = {function_->measure(values, trials).value_or(NAN)};
  } else if (const auto found = recalled_.find(key); found != recalled_.end()) {
    metrics = {found->second};
  }
  if (!std::ranges::all_of(metrics, [](double metric) { return std::isfinite(metric); }))
    metrics.clear();
  if (function_ && !metrics.empty() && recalled_.insert_or_assign(key, metrics[0]).second)
    unnoted_.emplace_back(List{key.first, key.second, metrics[0]});
}

void EnsembleMetric::annotate(Table& note) {
  if (unnoted_.empty()) return;
  if (const Value* earlier = note.find("metrics"))
    unnoted_.insert(unnoted_.begin(), earlier->list().begin(), earlier->list().end());
  note.set("metrics", std::exchange(unnoted_, {}));
}

void EnsembleMetric::recall(const Table& note) {
  const Value* noted = note.find("metrics");
  for (const Value& entry : noted != nullptr ? noted->list() : List()) {
    const List& parts = entry.list();
    recalled_[{parts.at(0).integer(), parts.at(1).integer()}] = parts.at(2).number();
  }
}

}  // namespace chronofleet::detail
