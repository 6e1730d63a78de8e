#include <fmt/format.h>

#include <cmath>

#include "core/knots.hpp"
#include "core/names.hpp"
#include "search/design.hpp"
#include "search/history.hpp"
#include "study/plan/study_table.hpp"
#include "study/workflow_kind.hpp"
#include "workflows/common/cases.hpp"
#include "workflows/common/extensions.hpp"

namespace chronofleet::detail {
namespace {

constexpr std::int64_t default_levels = 3;

std::int64_t level_count(const std::string& key, const Value& value) {
  if (!value.is_number() || value.number() != std::floor(value.number()) || value.number() < 1 ||
      value.number() > 1e6) {
    throw InputError(
        key,
        "expected a count of levels, from 1 to a million. To list the values themselves, "
        "give the parameter { grid = [...] }, or in Python cf.grid([...]).");
  }
  return static_cast<std::int64_t>(value.number());
}

// A list of values is used whole. So is a stepped range, unless `levels` says otherwise.
std::vector<std::int64_t> level_counts(const Domain& domain, const Value& levels) {
  std::vector<std::string> names;
  std::vector<std::int64_t> counts;
  double size = 1;
  for (const Axis& axis : domain.axes()) {
    const bool measured = axis.kind() == Distribution::Kind::empirical;
    const bool listed = axis.listed() && !measured;
    // A count under a profile's name is for each of its knots.
    const std::string profile(profile_name(axis.name()));
    const bool whole =
        !profile.empty() && levels.is_table() && !levels.table().contains(axis.name());
    const std::string& name = whole ? profile : axis.name();
    const Value* own = levels.is_table() ? levels.table().find(name) : nullptr;
    std::int64_t count = axis.count() > 0 && !measured ? axis.count() : default_levels;
    if (own != nullptr) count = level_count("doe.levels." + name, *own);
    if (!levels.is_null() && !levels.is_table() &&
        (axis.count() == 0 || measured || axis.kind() == Distribution::Kind::uniform ||
         axis.logarithmic())) {
      count = level_count("doe.levels", levels);
    }
    if (axis.count() > 0) count = listed ? axis.count() : std::min(count, axis.count());
    names.push_back(axis.name());
    if (!profile.empty() && std::ranges::count(names, profile) == 0) names.push_back(profile);
    counts.push_back(count);
    size *= static_cast<double>(count);
  }
  for (const std::string& name :
       levels.is_table() ? levels.table().names() : std::vector<std::string>()) {
    if (std::ranges::count(names, name) == 0) {
      throw InputError("doe.levels." + name,
                       fmt::format("no parameter of this name varies. {}", suggest(name, names)));
    }
  }
  if (size > most_trials) {
    throw InputError(
        "doe.levels",
        fmt::format(
            "the factorial design has {:.3g} trials, and the limit is {}. Use fewer levels, "
            "or design = \"lhs\".",
            size, most_trials));
  }
  return counts;
}

class Doe final : public Workflow {
 public:
  Doe(const Plan& plan, const DoeOptions& options, const std::vector<Run>& runs)
      : cases_(options.cases.is_null() ? Cases() : read_cases(plan, options.cases)),
        domain_(plan.study.parameters, plan.study.constraints, cases_.names),
        seed_(static_cast<std::uint64_t>(plan.study.seed)),
        warnings_(cases_.warnings) {
    if (options.trials) budget_ = checked_budget("doe.trials", *options.trials);
    if (!options.cases.is_null()) {
      use_cases(options);
      return;
    }
    const Design design = options.design.value_or(
        options.trials && options.levels.is_null() ? Design::lhs : Design::factorial);
    design_ = design;
    name_ = name_of(design);
    if (design == Design::factorial) {
      Factorial factorial(domain_, level_counts(domain_, options.levels));
      limit_to(factorial.size());
      points_ = std::move(factorial);
    } else {
      use_sample(design, options, runs);
    }
  }

  [[nodiscard]] const Domain& domain() const override { return domain_; }
  [[nodiscard]] std::int64_t budget() const override { return budget_; }

  void pin_defaults(Study& study) const override {
    std::get<DoeOptions>(study.workflow).design = design_;
  }

  [[nodiscard]] std::vector<std::string> listed_parameters() const override { return cases_.names; }
  [[nodiscard]] bool has_listed_points() const override { return !design_; }
  [[nodiscard]] std::string method() const override { return name_; }

  [[nodiscard]] bool reuses_equal_runs() const override { return true; }

  std::optional<Candidate> ask(std::int64_t number) override {
    if (!points_) return Candidate{cases_.configs.at(static_cast<std::size_t>(number))};
    std::optional<Point> point = points_(number);
    if (may_repeat_ && visited_.contains(*point)) {
      Random random(seed_, number);
      point = draw_point(domain_, random,
                         [this](const Point& other) { return !visited_.contains(other); });
    }
    return point ? std::optional(Candidate{domain_.config(*point)}) : std::nullopt;
  }

  void started(const Config& config, const Table& /*note*/) override {
    if (may_repeat_) visited_.insert(domain_.point(config));
  }

  void summarise(const StoreReader& /*store*/, Table& summary, List& warnings) const override {
    summary.set("design", name_);
    warnings.insert(warnings.end(), warnings_.begin(), warnings_.end());
  }

 private:
  void use_cases(const DoeOptions& options) {
    if (options.design || !options.levels.is_null()) {
      throw InputError(
          "doe.cases",
          "cases are run as given, so they take no design or levels. Remove one or the other.");
    }
    for (const Expression& constraint : domain_.constraints()) {
      for (const std::string& name : constraint.names()) {
        if (std::ranges::all_of(cases_.configs, [&name](const Config& config) {
              return find_value(config, name) != nullptr;
            }))
          continue;
        throw InputError("constraints",
                         fmt::format("\"{}\" uses '{}', which some cases leave out. Fill it in.",
                                     constraint.text(), name));
      }
    }
    name_ = "cases";
    limit_to(std::ssize(cases_.configs));
  }

  void use_sample(Design design, const DoeOptions& options, const std::vector<Run>& runs) {
    if (!options.trials)
      throw InputError("doe.trials",
                       fmt::format("design \"{}\" needs a size. Add, say, trials = 64.", name_));
    if (!options.levels.is_null())
      throw InputError("doe.levels", "only a factorial design has levels. Remove them.");
    may_repeat_ = domain_.discrete();
    points_ = design == Design::lhs ? latin_hypercube(domain_, seed_, ends_of_runs(runs, budget_))
                                    : sobol_design(domain_, seed_);
  }

  void limit_to(std::int64_t size) {
    if (budget_ < size)
      warnings_.push_back(fmt::format(
          "Only the first {} of the design's {} trials are run, as 'trials' says.", budget_, size));
    if (budget_ > size && budget_ < most_trials) {
      warnings_.push_back(fmt::format("The design has only {}, so 'trials' cannot extend it.",
                                      counted(size, "trial")));
    }
    budget_ = std::min(budget_, size);
  }

  Cases cases_;
  Domain domain_;
  std::uint64_t seed_;
  std::vector<std::string> warnings_;
  std::optional<Design> design_;
  std::string name_;
  std::int64_t budget_ = most_trials;
  PointSequence points_;
  bool may_repeat_ = false;
  Visited visited_;
};

class DoeKind final : public WorkflowKind {
 public:
  [[nodiscard]] std::unique_ptr<Workflow> make(const Plan& plan,
                                               const std::vector<Run>& runs) const override {
    const auto& options = std::get<DoeOptions>(plan.study.workflow);
    return std::make_unique<Doe>(plan, options, runs);
  }
  [[nodiscard]] Answer answer(const Table& summary, const Study* /*study*/) const override {
    return {.usable = summary.at("counts").table().at("complete") != 0};
  }
  // On a lattice it avoids repeats, which a sample would have.
  [[nodiscard]] bool samples_inputs(const Study& study) const override {
    const auto design = std::get<DoeOptions>(study.workflow).design;
    return design && *design != Design::factorial && !Domain(study.parameters).discrete();
  }

  [[nodiscard]] bool accepts(Study& study, const Table& /*question*/) const override {
    if (!samples_inputs(study)) return false;
    const DoeOptions options = std::get<DoeOptions>(study.workflow);
    study.workflow = UqOptions{.design = Sampling::random, .trials = options.trials};
    return true;
  }

  void keep_choices(Study& asked, const Study& stored) const override {
    auto& now = std::get<DoeOptions>(asked.workflow);
    const auto& before = std::get<DoeOptions>(stored.workflow);
    if (!now.design) now.design = before.design;
    if (!now.trials) now.trials = before.trials;
  }
  [[nodiscard]] PageStyle style(const Plan& /*plan*/) const override {
    return {.histograms = true, .ranges = true};
  }
};

}  // namespace

template <>
const WorkflowKind& kind_for<DoeOptions>() {
  static const DoeKind kind;
  return kind;
}

}  // namespace chronofleet::detail
