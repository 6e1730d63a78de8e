#include <fmt/format.h>
#include <gmock/gmock.h>

#include "coverage.hpp"

namespace chronofleet::detail::coverage {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

constexpr unsigned seeds = 200;
// The promise for 95% intervals, less rounding in the sum of the seeds' shares.
constexpr double enough = 0.9 - 1e-9;
constexpr std::array layout_names{"random", "lhs", "sobol"};

double plain_width(std::size_t count) { return 2 * 1.96 / std::sqrt(static_cast<double>(count)); }

// bench/uq.py reads these rows.
void expect_coverage(const Problem& problem, const std::string& design, std::size_t count,
                     const Score& found) {
  const std::string row = fmt::format(
      "| {} | {} | {} | {:.3f} | {:.3f} | {:.3f} | {:.3f} | {:.2f} |", problem.name, design, count,
      found.mean, found.deviation, found.quantile, found.chance, found.width / plain_width(count));
  fmt::println("{}", row);
  EXPECT_GE(found.mean, enough) << row;
  EXPECT_GE(found.deviation, enough) << row;
  EXPECT_GE(found.quantile, enough) << row;
  EXPECT_GE(found.chance, enough) << row;
}

TEST(ControlVariateEstimator, IntervalsHoldTheExactValuesAndAreNoWiderThanMonteCarlos) {
  for (const Problem& problem : problems()) {
    for (const std::size_t count : {32U, 100U, 512U}) {
      for (const Layout layout : {Layout::random, Layout::lhs, Layout::sobol}) {
        const Score found = score(problem, layout, count, seeds);
        expect_coverage(problem, layout_names.at(static_cast<std::size_t>(layout)), count, found);
        // A few runs cannot rule a long tail out, but more can.
        if (count < 512 || problem.name.starts_with("long tail")) continue;
        EXPECT_LE(found.width, plain_width(count) * 1.05) << problem.name;
      }
    }
  }
}

TEST(ControlVariateEstimator, StoppingAtAWidthKeepsTheCoverage) {
  constexpr std::size_t most = 1024;
  for (const Problem& problem : problems()) {
    if (problem.dimensions > 5) continue;
    for (const auto& [layout, half] : {std::pair(Layout::random, 0.16), {Layout::sobol, 0.08}}) {
      Score found;
      for (unsigned seed = 0; seed < seeds; ++seed) {
        const auto at = points(layout, problem.dimensions, most, seed);
        for (std::size_t count = 64; count <= most; count *= 2) {
          const ControlVariateEstimator scatter({run(problem.model, at, count)},
                                                layout != Layout::random);
          if (scatter.cautious_half_width() > half * problem.deviation && count < most) continue;
          found.add(scatter, problem, 1.0 / seeds);
          break;
        }
      }
      expect_coverage(problem,
                      std::string(layout_names.at(static_cast<std::size_t>(layout))) + ", stopped",
                      most, found);
    }
  }
}

TEST(ControlVariateEstimator, CheapLevelsNarrowTheIntervalsAndAddNoBias) {
  constexpr std::size_t pairs = 64;
  constexpr std::size_t cheap_runs = 512;
  for (const Problem& problem : problems()) {
    if (problem.dimensions > 5) continue;
    const auto ripple = [&](const Unit& u) {
      return problem.deviation * std::sin(9 * u[0] + 40 * u.back());
    };
    const auto close = [&](const Unit& u) { return 3 + 0.8 * problem.model(u) + 0.1 * ripple(u); };
    for (const Layout layout : {Layout::random, Layout::sobol}) {
      Score alone;
      Score helped;
      Score misled;
      Score three;
      for (unsigned seed = 0; seed < seeds; ++seed) {
        const auto at = points(layout, problem.dimensions, cheap_runs, seed);
        const LevelValues highest = run(problem.model, at, pairs);
        const auto add = [&](Score& score, std::vector<LevelValues> levels) {
          levels.push_back(highest);
          score.add(ControlVariateEstimator(std::move(levels), layout != Layout::random), problem,
                    1.0 / seeds);
        };
        const auto rough = [&](const Unit& u) { return 0.5 * ripple(u) - problem.model(u); };
        add(alone, {});
        add(helped, {run(close, at, cheap_runs)});
        add(misled, {run(ripple, at, cheap_runs)});
        add(three, {run(rough, at, cheap_runs), run(close, at, 2 * pairs)});
      }
      const std::string design = layout_names.at(static_cast<std::size_t>(layout));
      expect_coverage(problem, design + ", helped", pairs, helped);
      expect_coverage(problem, design + ", misled", pairs, misled);
      expect_coverage(problem, design + ", three levels", pairs, three);
      // In theory 1/8 + 1/128 for independent points; 0.3 is four standard errors of the bias.
      if (layout == Layout::random) {
        EXPECT_LT(helped.squared_error, 0.25 * alone.squared_error) << problem.name;
      }
      EXPECT_LT(misled.squared_error, 1.5 * alone.squared_error) << problem.name;
      EXPECT_LT(std::abs(helped.bias), 0.3 * std::sqrt(helped.squared_error)) << problem.name;
    }
  }
}

TEST(ControlVariateEstimator, PlainSamplesGiveTheTextbookValues) {
  const ControlVariateEstimator scatter({{4.0, std::nullopt, 1.0, std::nan(""), 3.0, 2.0, 5.0}},
                                        false);
  EXPECT_EQ(scatter.count(), 5);
  EXPECT_DOUBLE_EQ(scatter.mean().value, 3);
  EXPECT_NEAR(scatter.mean().high, 3 + 2.776445 * std::sqrt(0.5), 1e-6);  // t for 4 degrees.
  EXPECT_DOUBLE_EQ(scatter.deviation().value, std::sqrt(2.5));
  EXPECT_DOUBLE_EQ(scatter.quantile(0.75).value, 4.25);  // 4 stands at 70%, and 5 at 90%.
  EXPECT_EQ(scatter.quantile(0.9).high, HUGE_VAL);
  EXPECT_NEAR(scatter.probability_at_most(9).low, std::pow(0.025, 0.2), 1e-12);
  EXPECT_NEAR(scatter.probability_at_most(0).high, 1 - std::pow(0.025, 0.2), 1e-12);
}

TEST(ControlVariateEstimator, AConstantComesOutExactly) {
  const ControlVariateEstimator scatter({LevelValues(100, 0.7), LevelValues(20, 0.1)}, true);
  for (const ConfidenceInterval& found : {scatter.mean(), scatter.quantile(0.5)})
    EXPECT_THAT((std::array{found.value, found.low, found.high}), testing::Each(0.1));
  EXPECT_EQ(scatter.deviation().high, 0);
}

TEST(ControlVariateEstimator, ACheapRunThatBlowsUpIsIgnored) {
  const auto at = points(Layout::sobol, 3, 256, 1);
  LevelValues cheap = run(blend, at, 256);
  cheap[200] = 1e9;
  const LevelValues highest = run(blend, at, 32);
  EXPECT_EQ(ControlVariateEstimator({cheap, highest}, true).mean().value,
            ControlVariateEstimator({highest}, true).mean().value);
}

TEST(LevelShares, FollowTheClosedFormAndDropWhatDoesNotPay) {
  // sqrt(explained / cost) and sqrt(left / cost).
  EXPECT_THAT(mfmc_allocation({0.04}, 32, {1, 16}),
              ElementsAre(DoubleNear(std::sqrt(0.96), 1e-12), DoubleNear(0.05, 1e-12)));
  EXPECT_THAT(mfmc_allocation({0.9}, 32, {1e-3, 16}), ElementsAre(0, 0.25));
  EXPECT_THAT(mfmc_allocation({0.04, 0.039}, 32, {1, 8, 16}),
              ElementsAre(testing::Gt(0), 0, testing::Gt(0)));

  std::vector<std::int64_t> runs(3);
  for (int i = 0; i < 400; ++i) ++runs[next_level({4, 0, 1}, runs)];
  EXPECT_THAT(runs, ElementsAre(320, 0, 80));
}

}  // namespace
}  // namespace chronofleet::detail::coverage
