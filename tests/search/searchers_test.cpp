#include <gtest/gtest.h>

#include <algorithm>
#include <chronofleet/error.hpp>
#include <cmath>
#include <numbers>
#include <set>

#include "core/json.hpp"
#include "search/registry.hpp"
#include "search/scheduler.hpp"

namespace chronofleet::detail {
namespace {

using Function = std::function<double(const Config&)>;

double square(double x) { return x * x; }
double get(const Config& config, const char* name) { return config.at(name).number(); }

Space cube(int dimensions) {
  Space space;
  for (int i = 0; i < dimensions; ++i) space.set("x" + std::to_string(i), uniform(0, 1));
  return space;
}

double bowl(const Config& c) { return square(get(c, "x0") - 0.8) + square(get(c, "x1") - 0.3); }

Space every_kind() {
  return {{"x", uniform(-1, 3)},
          {"rate", loguniform(1e-6, 1)},
          {"count", randint(1, 20)},
          {"gap", uniform(0, 2, 0.25)},
          {"mass", normal(10, 2)},
          {"size", grid({1, 2, 4, 8})},
          {"kind", choice({"a", "b", "c"})},
          {"held", fixed(3)}};
}

double of_every_kind(const Config& c) {
  return square(get(c, "x") - 2) + square(std::log10(get(c, "rate")) + 4.5) +
         square((get(c, "count") - 4) / 4) + square(get(c, "gap") - 1.5) +
         square((get(c, "mass") - 12) / 2) + square(std::log2(get(c, "size")) - 1) +
         (c.at("kind").text() == "c" ? 0 : 2);
}

// A study in miniature. An objective of NaN is a failure.
struct Study {
  Study(std::string_view search, const Space& space, std::int64_t trials, std::uint64_t stream = 0,
        const std::vector<std::string>& constraints = {})
      : domain(space, constraints),
        setup{domain, stream, trials},
        searcher(make_searcher(search, setup)) {}

  [[nodiscard]] std::optional<Proposal> ask(Searcher& whom) const {
    Random random(setup.seed, std::ssize(history.samples()));
    return whom.ask(history, random);
  }

  // The point and the note pass through the forms in which they are stored.
  bool start() {
    const auto proposal = ask(*searcher);
    if (!proposal) return false;
    EXPECT_TRUE(history.admits(proposal->point));
    EXPECT_EQ(domain.snap(proposal->point), proposal->point);
    history.add(domain.point(domain.config(proposal->point)),
                parse_json(to_json(proposal->note)).table());
    return true;
  }

  void finish(std::size_t number, const Function& objective) {
    const double value = objective(config(number));
    if (std::isnan(value)) return history.fail(number);
    if (margin) history.set_margins(number, {margin(config(number))});
    history.complete(number, value);
  }

  double run(const Function& objective, std::size_t workers = 1) {
    std::size_t next = history.samples().size();
    while (std::ssize(history.samples()) < setup.budget && start()) {
      if (history.samples().size() - next == workers) finish(next++, objective);
    }
    while (next < history.samples().size()) finish(next++, objective);
    return history.best() ? history.samples()[*history.best()].objective : HUGE_VAL;
  }

  [[nodiscard]] Config config(std::size_t number) const {
    return domain.config(history.samples()[number].point);
  }

  Domain domain;
  SearchSetup setup;
  std::unique_ptr<Searcher> searcher;
  History history{domain};
  Function margin;
};

double median_of(std::uint64_t seeds, const std::function<double(std::uint64_t)>& result) {
  std::vector<double> results(seeds);
  for (std::uint64_t seed = 0; seed < seeds; ++seed) results[seed] = result(seed);
  std::ranges::sort(results);
  return results[seeds / 2];
}

class AnySearcher : public testing::TestWithParam<std::string_view> {};
class Learner : public AnySearcher {};
const auto name_of = [](const auto& test) { return std::string(test.param); };
INSTANTIATE_TEST_SUITE_P(, AnySearcher, testing::ValuesIn(search_names), name_of);
INSTANTIATE_TEST_SUITE_P(, Learner, testing::Values("gp", "tpe", "cmaes", "bohb"), name_of);

TEST_P(AnySearcher, AFreshOneProposesTheSame) {
  Study study(GetParam(), every_kind(), 70, 3, {"x + gap < 4"});
  study.margin = [](const Config& c) { return get(c, "mass") - 11; };
  study.history.add(study.domain.snap(Point(study.domain.dimensions(), 0.3)), {});
  std::vector<std::size_t> running{0};
  for (Random chance(5, 0); study.history.samples().size() < 70;) {
    const auto fresh = study.ask(*make_searcher(GetParam(), study.setup)).value();
    const auto seasoned = study.ask(*study.searcher).value();
    ASSERT_EQ(fresh.point, seasoned.point) << study.history.samples().size();
    ASSERT_EQ(to_json(fresh.note), to_json(seasoned.note));
    running.push_back(study.history.samples().size());
    ASSERT_TRUE(study.start());
    while (running.size() > 1 + chance.below(8)) {
      std::swap(running[chance.below(running.size())], running.back());
      const std::size_t number = running.back();
      running.pop_back();
      study.history.report(number, 1, of_every_kind(study.config(number)) / 2);
      if (const double luck = chance.uniform(); luck < 0.15) {
        study.history.prune(number);
      } else {
        study.finish(number,
                     [luck](const Config& c) { return luck < 0.3 ? NAN : of_every_kind(c); });
      }
    }
  }
}

TEST(GpSearch, DoesNotCareHowAValleyIsTurned) {
  for (const double angle : {0.0, 0.6}) {
    const auto valley = [angle](const Config& c) {
      Point x{get(c, "x0") - 0.7, get(c, "x1") - 0.4, get(c, "x2") - 0.2, get(c, "x3") - 0.6};
      for (std::size_t i = 0; i < 3; ++i) {
        std::tie(x[i], x[i + 1]) = std::pair(std::cos(angle) * x[i] + std::sin(angle) * x[i + 1],
                                             std::cos(angle) * x[i + 1] - std::sin(angle) * x[i]);
      }
      return square(x[0]) + 1e2 * square(x[1]) + 1e4 * square(x[2]) + 1e6 * square(x[3]);
    };
    EXPECT_LT(median_of(3, [&](auto seed) { return Study("gp", cube(4), 80, seed).run(valley); }),
              1e-6);
  }
}

TEST_P(Learner, SearchesWithinThinRegions) {
  const auto distance = [](const Config& c) {
    double sum = 0;
    for (int i = 0; i < 6; ++i)
      sum += square(c.at("x" + std::to_string(i)).number() - (i + 1) / 21.0);
    return sum;
  };
  const std::string whole = "x0 + x1 + x2 + x3 + x4 + x5 == 1";
  const std::string ordered = "x0 < x1 < x2 < x3 < x4 < x5";
  for (const std::optional<double> step : {std::optional<double>(), {0.01}}) {
    Space space;
    for (int i = 0; i < 6; ++i) space.set("x" + std::to_string(i), uniform(0, 1, step));
    for (const std::vector<std::string>& constraints : {std::vector{whole}, {whole, ordered}}) {
      Study study(GetParam(), space, 70, 1, constraints);
      EXPECT_LT(study.run(distance), GetParam() == "gp" ? 3e-4 : 0.03) << constraints.size();
      EXPECT_EQ(study.history.samples().size(), 70U);
    }
  }
}

TEST_P(AnySearcher, UsesUpAFiniteSpaceWithoutRepeats) {
  const Space space{
      {"x0", randint(0, 4)}, {"x1", uniform(0, 1, 0.5)}, {"c", choice({"a", "b", "c"})}};
  Study study(GetParam(), space, 100, 0, {"x0 + x1 < 3.2"});
  study.run(bowl, 3);
  EXPECT_EQ(study.history.samples().size(), 30U);
}

TEST_P(AnySearcher, TakesCategoriesAloneOrNoAxisAtAll) {
  const auto flat = [](const Config&) { return 1.0; };
  Study categories(GetParam(), {{"a", choice({1, 2, 3, 4, 5})}, {"b", choice({1, 2, 3, 4})}}, 30);
  categories.run(flat);
  EXPECT_EQ(categories.history.samples().size(), 20U);
  Study none(GetParam(), {{"a", fixed(1)}}, 5);
  none.run(flat);
  EXPECT_EQ(none.history.samples().size(), 1U);
}

TEST_P(AnySearcher, GoesOnWhateverTheResults) {
  const std::vector<Function> objectives{
      [](const Config&) { return 0.1; }, [](const Config&) { return NAN; },
      [](const Config& c) { return get(c, "x0") < 0.5 ? 1.7e308 : -1.7e308 * get(c, "x1"); },
      [](const Config& c) { return 1e-300 * bowl(c); }};
  for (const Function& objective : objectives) {
    for (const std::size_t workers : {1U, 100U}) {
      Study study(GetParam(), cube(2), 40);
      study.run(objective, workers);
      EXPECT_EQ(study.history.samples().size(), 40U);
    }
  }
}

// Random search typically reaches 3.5.
TEST_P(Learner, OptimisesEveryKindOfAxis) {
  const auto best = [](std::uint64_t seed) {
    return Study(GetParam(), every_kind(), GetParam() == "gp" ? 60 : 150, seed)
        .run(of_every_kind, 2);
  };
  EXPECT_LT(median_of(GetParam() == "gp" ? 3 : 9, best), 0.5);
}

TEST_P(Learner, FindsAnOptimumOnAConstraint) {
  Study study(GetParam(), cube(2), 80, 0, {"x0 + x1 < 0.7"});
  EXPECT_LT(study.run(bowl), 0.08 + 0.01);
}

TEST_P(Learner, FindsAnOptimumOnALimit) {
  Study study(GetParam(), cube(2), 80);
  study.margin = [](const Config& c) { return get(c, "x0") + get(c, "x1") - 0.7; };
  EXPECT_NEAR(study.run(bowl), 0.095, 0.015);  // The optimum is 0.08.
}

TEST_P(Learner, FindsTheSmallRegionThatMeetsALimit) {
  Study study(GetParam(), cube(4), 80);
  study.margin = [](const Config& c) { return bowl(c) - square(0.03); };
  EXPECT_LT(study.run([](const Config& c) { return get(c, "x2"); }), HUGE_VAL);
}

// Half of the space fails, and the objective falls towards that half.
TEST_P(Learner, SteersAwayFromFailures) {
  Study study(GetParam(), cube(2), 80);
  const double best = study.run([](const Config& c) { return get(c, "x0") > 0.5 ? NAN : bowl(c); });
  EXPECT_LT(best, 0.09 + 0.02);
  EXPECT_LT(std::ranges::count(study.history.samples(), Sample::State::failed, &Sample::state), 40);
}

TEST_P(Learner, BuildsOnAStartingPoint) {
  Study study(GetParam(), cube(6), 100);
  const auto well = [](const Config& c) {
    double sum = 0;
    for (const auto& entry : c) sum += square(entry.value.number() - 0.15);
    return std::min(sum, 0.4);
  };
  study.history.add(Point(6, 0.3), {});
  study.finish(0, well);
  EXPECT_LT(study.run(well), study.history.samples()[0].objective / 2);
}

// Reports are far below the final values, which must not make pruned trials look good.
TEST_P(Learner, LearnsFromPrunedTrials) {
  Study study(GetParam(), cube(2), 80);
  const Scheduler scheduler({.kind = Scheduling::hyperband});
  for (std::size_t number = 0; number < 80 && study.start(); ++number) {
    const auto objective = [](const Config& c) { return 1 + bowl(c); };
    bool stopped = false;
    for (int step = 1; step <= 27 && !stopped; ++step) {
      study.history.report(number, step, objective(study.config(number)) * step / 27);
      stopped = scheduler.should_stop(study.history, number, number);
    }
    stopped ? study.history.prune(number) : study.finish(number, objective);
  }
  EXPECT_LT(bowl(study.config(study.history.best().value())), 1e-3);
}

TEST(GpSearch, SolvesBraninInFortyTrials) {
  const auto branin = [](const Config& c) {
    const double x = get(c, "x") / std::numbers::pi;
    return square(get(c, "y") - 1.275 * x * x + 5 * x - 6) +
           10 * (1 - 1 / (8 * std::numbers::pi)) * std::cos(get(c, "x")) + 10;
  };
  const auto best = [&](std::uint64_t seed) {
    return Study("gp", {{"x", uniform(-5, 10)}, {"y", uniform(0, 15)}}, 40, seed).run(branin);
  };
  EXPECT_LT(median_of(10, best), 0.397887 + 0.01);
}

TEST(GpSearch, SolvesHartmann6InAHundredTrials) {
  const auto hartmann = [](const Config& c) {
    constexpr std::array depths{1.0, 1.2, 3.0, 3.2};
    constexpr std::array<double, 24> widths{10, 3,   17, 3.5, 1.7,  8,   0.05, 10,
                                            17, 0.1, 8,  14,  3,    3.5, 1.7,  10,
                                            17, 8,   17, 8,   0.05, 10,  0.1,  14};
    constexpr std::array centres{1312, 1696, 5569, 124,  8283, 5886, 2329, 4135,
                                 8307, 3736, 1004, 9991, 2348, 1451, 3522, 2883,
                                 3047, 6650, 4047, 8828, 8732, 5743, 1091, 381};
    double sum = 0;
    for (std::size_t k = 0; const double depth : depths) {
      double exponent = 0;
      for (const auto& entry : c) {
        exponent -= widths.at(k) * square(entry.value.number() - 1e-4 * centres.at(k));
        ++k;
      }
      sum -= depth * std::exp(exponent);
    }
    return sum;
  };
  const auto best = [&](std::uint64_t seed) {
    return Study("gp", cube(6), 100, seed).run(hartmann);
  };
  EXPECT_LT(median_of(10, best), -3.32237 + 0.15);
}

TEST(GpSearch, KeepsPendingTrialsApart) {
  Study study("gp", cube(2), 100);
  for (std::size_t number = 0; number < 12 && study.start(); ++number)
    study.finish(number, [](const Config& c) { return std::sin(9 * get(c, "x0")) + bowl(c); });
  for (int i = 0; i < 4; ++i) study.start();
  const auto& samples = study.history.samples();
  for (std::size_t i = 13; i < 16; ++i) {
    for (std::size_t j = 12; j < i; ++j) {
      const Point& a = samples[i].point;
      EXPECT_GT(std::hypot(a[0] - samples[j].point[0], a[1] - samples[j].point[1]), 0.005);
    }
  }
}

TEST(GpSearch, SeesPastAHugePenaltyAndAHeavyTail) {
  const auto penalised = [](const Config& c) { return get(c, "x1") > 0.45 ? 1e12 : bowl(c); };
  EXPECT_LT(Study("gp", cube(2), 40).run(penalised), 1e-4);
  EXPECT_LT(Study("gp", cube(2), 40).run([](const Config& c) { return std::exp(40 * bowl(c)); }),
            1.01);
}

TEST(GpSearch, GoesOnBeyondWhatOneModelHolds) {
  Study study("gp", cube(2), 640);
  for (Random random(1, 0); study.history.samples().size() < 620;) {
    study.history.add({random.uniform(), random.uniform()}, {});
    study.finish(study.history.samples().size() - 1, bowl);
  }
  EXPECT_LT(study.run(bowl), 1e-7);
}

TEST(Cmaes, LearnsANarrowObliqueValleyAndThenRestarts) {
  Study study("cmaes", cube(2), 800);
  const auto valley = [](const Config& c) {
    return 1e4 * square(get(c, "x0") + get(c, "x1") - 1.1) + bowl(c);
  };
  EXPECT_LT(study.run(valley, 3), 1e-12);
  const auto starts = [](const Sample& sample) { return sample.note.find("start") != nullptr; };
  EXPECT_GT(std::ranges::count_if(study.history.samples(), starts), 1);
}

TEST(Bohb, LearnsFromTrialsThatAreStillRunning) {
  Study study("bohb", cube(2), 60);
  const auto distances = [&](std::uint64_t k) { return bowl(study.config(30 + k)); };
  for (std::size_t number = 0; number < 60 && study.start(); ++number)
    study.history.report(number, 1, bowl(study.config(number)));
  EXPECT_LT(median_of(30, distances), 0.05);  // At random, 0.25.
}

TEST(GridSearch, TakesEveryDiscreteValueAndAsManyLevelsAsFit) {
  Study study("grid", {{"x0", uniform(0, 1)}, {"x1", randint(0, 3)}}, 15);
  study.run(bowl);
  std::multiset<double> levels;
  for (std::size_t number = 0; number < 15; ++number)
    levels.insert(get(study.config(number), "x0"));
  for (const double level : {0.0, 0.25, 0.5, 0.75, 1.0}) EXPECT_EQ(levels.count(level), 3U);
}

TEST(GridSearch, VariesEveryAxisOfAGridThatIsTooLarge) {
  Study study("grid", cube(12), 20);
  study.run(bowl);
  for (std::size_t i = 0; i < 12; ++i) {
    std::set<double> levels;
    for (const Sample& sample : study.history.samples()) levels.insert(sample.point[i]);
    EXPECT_EQ(levels.size(), 2U) << i;
  }
}

TEST(Searchers, AutoGoesBySpaceAndBudget) {
  const Domain few({{"a", randint(0, 5)}});
  const Domain many(cube(50));
  const Domain names({{"a", choice({1, 2})}, {"b", uniform(0, 1)}});
  EXPECT_EQ(choose_search({few, 0, 5}), "grid");
  EXPECT_EQ(choose_search({many, 0, 100}), "gp");
  EXPECT_EQ(choose_search({many, 0, 1000}), "cmaes");
  EXPECT_EQ(choose_search({names, 0, 5000}), "tpe");
  EXPECT_THROW((void)make_searcher("gpp", {few, 0, 5}), InputError);
}

}  // namespace
}  // namespace chronofleet::detail
