#include "workflows/common/searching.hpp"

#include <fmt/format.h>

#include <cmath>
#include <span>

#include "core/declared.hpp"
#include "core/json.hpp"
#include "core/knots.hpp"
#include "core/names.hpp"
#include "search/registry.hpp"
#include "study/plan/outside_searcher.hpp"
#include "study/plan/study_table.hpp"
#include "study/reuse/earlier_runs.hpp"

namespace chronofleet::detail {
namespace {

constexpr const char* state_key = "searcher";

// As the axis spells it. Empty if it is none of the axis's values.
std::optional<Value> value_on(const Axis& axis, const Value& given) {
  if (!axis.listed() && !given.is_number()) return std::nullopt;
  const double x = axis.coordinate(given);
  if (!std::isfinite(x) || (axis.bounded() && std::abs(x - 0.5) > 0.5 + 1e-12)) return std::nullopt;
  return axis.discrete() ? axis.value(x) : Value(given.number());
}

}  // namespace

SearchingWorkflow::SearchingWorkflow(const Plan& plan, std::optional<std::int64_t> trials,
                                     const List& start, std::int64_t trials_a_point)
    : plan_(plan),
      key_(workflow_name(plan.study)),
      domain_(plan.study.parameters, plan.study.constraints),
      history_(domain_),
      trials_a_point_(trials_a_point),
      budget_(reused_points() +
              checked_budget(key_ + ".trials", trials.value_or(std::max<std::int64_t>(
                                                   50, 20 * std::ssize(domain_.axes()))))),
      search_budget_(std::max<std::int64_t>(budget_ - superseded_points(plan, trials_a_point), 1)) {
  if (domain_.axes().empty()) throw nothing_varies("search");
  if (std::ssize(start) > budget_)
    throw InputError(key_ + ".start",
                     "it has more points than the study has trials. Raise 'trials'.");
  for (const Value& given : start)
    starts_.push_back(starting_point(fmt::format("{}.start.{}", key_, starts_.size()), given));
}

Config SearchingWorkflow::starting_point(const std::string& key, const Value& given) const {
  if (!given.is_table())
    throw InputError(key, "expected a table (in Python, a dict) of parameters and their values.");
  Config config = domain_.config(Point(domain_.dimensions(), 0.5));
  for (const auto& [name, value] : by_knot(key, given.table(), plan_.study.parameters)) {
    if (find_value(config, name) == nullptr)
      throw InputError(
          key, fmt::format("there is no parameter '{}'. {}", name, suggest(name, config.names())));
    const auto axis = std::ranges::find(domain_.axes(), name, &Axis::name);
    const auto placed = axis != domain_.axes().end()      ? value_on(*axis, value)
                        : value == value_at(config, name) ? std::optional(value)
                                                          : std::nullopt;
    if (placed != value)
      throw InputError(
          key, fmt::format(
                   "{} = {} is not among the values that [parameters] allows. Change one of them.",
                   name, to_json(value)));
    set_value(config, name, *placed);
  }
  if (const Expression* constraint = domain_.violated(config)) {
    throw InputError(
        key, fmt::format("this point breaks the constraint \"{}\". Move it.", constraint->text()));
  }
  return config;
}

std::optional<Config> SearchingWorkflow::within_domain(const Config& params) const {
  Config config = domain_.config(Point(domain_.dimensions(), 0.5));
  for (const Axis& axis : domain_.axes()) {
    const Value* given = find_value(params, axis.name());
    if (given == nullptr || value_on(axis, *given) != *given) return std::nullopt;
    set_value(config, axis.name(), *given);
  }
  return domain_.violated(config) == nullptr ? std::optional(config) : std::nullopt;
}

void SearchingWorkflow::reuse(const Plan& /*source*/, std::vector<Row> rows,
                              std::vector<Row>& chosen) {
  const auto size = static_cast<std::size_t>(trials_a_point_);
  Visited taken;
  for (std::size_t i = 0; i < chosen.size(); i += size)
    taken.insert(domain_.point(chosen[i].trial.params));
  for (std::size_t first = 0; first + size <= rows.size(); ++first) {
    const std::optional<Config> config = within_domain(rows[first].trial.params);
    if (!config || taken.contains(domain_.point(*config))) continue;
    std::vector<Row> members;
    for (const Row& row : std::span(rows).subspan(first, size)) {
      const Candidate wanted = as_member(*config, members.size());
      if (row.trial.status != Status::complete || row.trial.params != wanted.config ||
          (wanted.stream && row.trial.seed != trial_seed(seed(), *wanted.stream)))
        break;
      members.push_back(row);
      for (const auto& [name, value] : wanted.note) members.back().note.set(name, value);
    }
    if (members.size() < size) continue;
    taken.insert(domain_.point(*config));
    for (Row& member : members) adopt(std::move(member), chosen, trials_a_point_);
  }
}

void SearchingWorkflow::use_search(const std::string& name, std::vector<std::string> also_valid) {
  const SearchSetup setup{.domain = domain_, .seed = seed(), .budget = search_budget_};
  search_name_ = name == "auto" ? choose_search(setup) : name;
  if (name.starts_with("optuna:") || name.starts_with("ray:")) return;
  if (std::ranges::count(search_names, search_name_) == 0) {
    also_valid.emplace_back("auto");
    also_valid.insert(also_valid.end(), search_names.begin(), search_names.end());
    throw InputError(key_ + ".search", fmt::format("{} has no search '{}'. {}", key_, name,
                                                   suggest(name, also_valid)));
  }
  searcher_ = make_searcher(search_name_, setup);
}

void SearchingWorkflow::use_search(std::string name, std::unique_ptr<Searcher> searcher) {
  search_name_ = std::move(name);
  searcher_ = std::move(searcher);
}

std::size_t SearchingWorkflow::concurrency() const {
  return searcher_ ? searcher_->concurrency() : Workflow::concurrency();
}

// An outside searcher learns in the order of its results, which only one trial at a time can fix.
std::size_t SearchingWorkflow::batch() const {
  constexpr std::size_t largest_when_pruning = 8;  // A trial is compared only with earlier batches.
  if (!searcher_) return 1;
  return prunes() ? std::min(searcher_->batch(), largest_when_pruning) : searcher_->batch();
}

void SearchingWorkflow::check_can_ask() const {
  if (searcher_ || plan_.study.outside_searcher) return;
  throw InputError(
      key_ + ".search",
      fmt::format(
          "{} is a Python object, which is not stored. Give it again: cf.resume(dir, search=...).",
          search_name_));
}

std::optional<Candidate> SearchingWorkflow::propose(std::int64_t number) {
  const auto reused = static_cast<std::size_t>(reused_points());
  if (const auto own = static_cast<std::size_t>(number) - std::max(superseded_, reused);
      own < starts_.size() &&
      !(reused > superseded_ && history_.has_tried(domain_.point(starts_[own]))))
    return Candidate{starts_[own]};
  if (searcher_) {
    Random random(seed(), number);
    auto proposal = superseded_ == 0 ? searcher_->ask(history_, random)
                                     : searcher_->ask(history_.from(superseded_), random);
    none_feasible_ = !proposal && number == 0;
    return proposal ? std::optional(
                          Candidate{domain_.config(proposal->point), std::move(proposal->note)})
                    : std::nullopt;
  }
  return ask_outside(number);
}

// Other libraries repeat points. One that keeps doing so gets a random point in its place.
std::optional<Candidate> SearchingWorkflow::ask_outside(std::int64_t number) {
  constexpr int most_repeats = 4;
  OutsideSearcher& searcher = *plan_.study.outside_searcher;
  std::optional<History> recent;
  const History& known = superseded_ == 0 ? history_ : recent.emplace(history_.from(superseded_));
  for (int repeats = 0; repeats < most_repeats; ++repeats) {
    auto suggestion = searcher.ask(number);
    outside_has_none_ = !suggestion;
    if (!suggestion) return std::nullopt;
    Candidate candidate{checked(suggestion->config)};
    if (!suggestion->state.empty()) candidate.note.set(state_key, std::move(suggestion->state));
    const Point point = domain_.point(candidate.config);
    if (!known.has_tried(point)) return candidate;
    searcher.decline(number);
  }
  Random random(seed(), number);
  const std::optional<Point> point = draw_point(known, random);
  return point ? std::optional(Candidate{domain_.config(*point)}) : std::nullopt;
}

Config SearchingWorkflow::checked(const Config& proposed) const {
  Config config = domain_.config(Point(domain_.dimensions(), 0.5));
  for (const Axis& axis : domain_.axes()) {
    const Value* given = proposed.find(axis.name());
    const auto value = given != nullptr ? value_on(axis, *given) : std::nullopt;
    if (!value)
      throw InputError(
          key_ + ".search",
          fmt::format("{} proposed {} = {}, which [parameters] does not allow. Check its own space "
                      "and its queued trials.",
                      search_name_, axis.name(), given != nullptr ? to_json(*given) : "nothing"));
    set_value(config, axis.name(), *value);
  }
  return config;
}

std::string SearchingWorkflow::why_done() const {
  return outside_has_none_ ? "exhausted" : Workflow::why_done();
}

std::optional<Candidate> SearchingWorkflow::ask(std::int64_t number) {
  std::optional<Candidate> candidate = propose(number);
  if (candidate && plan_.study.run.reproducible) {
    const bool joins = number > 0 && history_.samples().back().state == Sample::State::pending;
    candidate->note.set("batch", joins ? comparable_below(history_.samples().size() - 1)
                                       : static_cast<std::size_t>(number));
  }
  return candidate;
}

std::size_t SearchingWorkflow::comparable_below(std::size_t number) const {
  const Value* first = history_.samples()[number].note.find("batch");
  return first != nullptr ? static_cast<std::size_t>(first->integer()) : history_.samples().size();
}

void SearchingWorkflow::started(const Config& config, const Table& note) {
  history_.add(domain_.point(config), note);
  if (note.contains(superseded_key)) ++superseded_;
}

void SearchingWorkflow::tell_outside(const TrialRecord& trial) const {
  if (searcher_ || !plan_.study.outside_searcher) return;
  const Sample& sample = history_[static_cast<std::size_t>(trial.number)];
  const Value* state = sample.note.find(state_key);
  plan_.study.outside_searcher->tell(trial, sample.margins,
                                     state != nullptr ? state->table() : Table());
}

void SearchingWorkflow::explain_failures() const {
  if (none_feasible_) throw no_feasible_point();
}

void SearchingWorkflow::warn_of_grid(std::size_t tried, List& warnings) const {
  const double size = domain_.size();
  if (search_name_ != "grid" || !domain_.constraints().empty() || !std::isfinite(size) ||
      static_cast<double>(tried) >= size)
    return;
  warnings.emplace_back(fmt::format(
      "Only {} of the grid's {:.0f} points have been tried. More trials would cover it.", tried,
      size));
}

}  // namespace chronofleet::detail
