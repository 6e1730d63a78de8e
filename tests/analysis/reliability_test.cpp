#include <gtest/gtest.h>

#include <boost/math/distributions/chi_squared.hpp>
#include <cmath>
#include <numbers>

#include "analysis/reliability/analysis.hpp"
#include "analysis/reliability/margin_law.hpp"

namespace chronofleet::detail {
namespace {

// A limit in standard normal inputs, with its exact chance of failure.
struct LimitState {
  std::string name;
  Index dimensions;
  std::function<double(const Vector&, Random&)> margin;
  double chance;
};

double diagonal(const Vector& u) { return u.sum() / std::sqrt(static_cast<double>(u.size())); }

// The mean of f(z) for a standard normal z.
double expectation(const std::function<double(double)>& f) {
  double sum = 0;
  for (int i = -9000; i <= 9000; ++i) sum += f(i / 1e3) * std::exp(-i * (i / 2e6));
  return sum / 1e3 / std::sqrt(2 * std::numbers::pi);
}

LimitState plane(Index size, double index, double noise = 0) {
  return {testing::PrintToString(std::tuple(size, index, noise)) + " plane", size,
          [=](const Vector& u, Random& random) {
            return diagonal(u) + noise * random.normal() - index;
          },
          normal_cdf(-index / std::hypot(1, noise))};
}

// Fails where u0 > index + curvature * |rest|² / 2.
LimitState paraboloid(Index size, double index, double curvature) {
  const boost::math::chi_squared rest(static_cast<double>(size - 1));
  return {testing::PrintToString(std::tuple(size, index, curvature)) + " paraboloid", size,
          [=](const Vector& u, Random&) {
            return u[0] - index - curvature * u.tail(size - 1).squaredNorm() / 2;
          },
          expectation([=](double z) {
            const double room = std::max(2 * (z - index) / curvature, 0.0);
            return curvature > 0 ? cdf(rest, room) : cdf(complement(rest, room));
          })};
}

LimitState any_of(Index size, Index count, double index) {
  return {testing::PrintToString(std::tuple(size, count, index)) + " series", size,
          [=](const Vector& u, Random&) { return u.head(count).maxCoeff() - index; },
          1 - std::pow(normal_cdf(index), count)};
}

LimitState two_sided(Index size, double index) {
  return {testing::PrintToString(size) + " two-sided", size,
          [=](const Vector& u, Random&) { return std::abs(diagonal(u) + 0.1) - index; },
          normal_cdf(0.1 - index) + normal_cdf(-0.1 - index)};
}

LimitState yes_or_no(Index size, double index) {
  return {testing::PrintToString(size) + " yes or no", size,
          [=](const Vector& u, Random&) { return diagonal(u) > index ? 1.0 : -1.0; },
          normal_cdf(-index)};
}

LimitState sphere(Index size, double chance) {
  const double square =
      quantile(complement(boost::math::chi_squared(static_cast<double>(size)), chance));
  return {testing::PrintToString(size) + " sphere", size,
          [=](const Vector& u, Random&) { return u.squaredNorm() - square; }, chance};
}

// Fails within this angle of the first axis, from `index` on. Its two faces differ in steepness.
LimitState wedge(Index size, double index, double angle, double steeper) {
  const double width = std::tan(angle);
  return {testing::PrintToString(std::tuple(size, index, angle)) + " wedge", size,
          [=](const Vector& u, Random&) {
            const double room = width * (u[0] - index);
            return std::min(room - u[1], steeper * (room + u[1]));
          },
          expectation(
              [=](double z) { return std::max(2 * normal_cdf(width * (z - index)) - 1, 0.0); })};
}

std::vector<LimitState> limit_states() {
  return {
      plane(1, 4),
      plane(2, 2.3),
      plane(2, 5.2),
      plane(10, 3.7),
      plane(50, 5.2),
      plane(3, 0.8),
      plane(6, 4, 0.3),
      plane(30, 4, 0.2),
      paraboloid(2, 4, 2),
      paraboloid(2, 4, -0.3),
      paraboloid(10, 3.5, 0.3),
      paraboloid(40, 5, -0.05),
      paraboloid(40, 2, 0.1),
      any_of(3, 3, 4.5),
      any_of(20, 5, 4),
      two_sided(2, 5),
      two_sided(40, 4),
      yes_or_no(2, 4.5),
      yes_or_no(8, 3.7),
      sphere(3, 1e-5),
      sphere(12, 1e-4),
      wedge(2, 3.5, 0.5, 3),
      wedge(2, 3, 0.15, 1.3),
      wedge(12, 4, 0.6, 10),
      {"corner", 3, [](const Vector& u, Random&) { return u.minCoeff() - 2; },
       std::pow(normal_cdf(-2), 3)},
      {"ripples", 4, [](const Vector& u, Random&) { return u[0] + 0.3 * std::sin(12 * u[1]) - 4; },
       expectation([](double z) { return normal_cdf(0.3 * std::sin(12 * z) - 4); })},
      {"cliff behind a slope", 3,
       [](const Vector& u, Random&) { return u[1] > 3.8 ? 1 : u[0] - 4.5; },
       normal_cdf(-3.8) + normal_cdf(-4.5)},
      {"steep", 5, [](const Vector& u, Random&) { return std::exp(2 * diagonal(u)) - std::exp(9); },
       normal_cdf(-4.5)}};
}

ReliabilityAnalysis analyse(const LimitState& problem, std::uint64_t seed,
                            std::size_t budget = 2000) {
  ReliabilityAnalysis analysis(
      {.stepped = std::vector<bool>(static_cast<std::size_t>(problem.dimensions)),
       .limits = 1,
       .seed = seed,
       .budget = budget});
  Random random(seed, -7);
  for (std::size_t run = 0; const auto request = analysis.ask(); ++run) {
    analysis.started(request->note);
    analysis.ended(run, ScoredRun::State::complete, {problem.margin(request->scores, random)});
  }
  return analysis;
}

TEST(Reliability, FindsSmallChancesWithIntervalsThatHold) {
  constexpr int seeds = 20;
  double held_in_all = 0;
  for (const LimitState& problem : limit_states()) {
    double held = 0;
    double squares = 0;
    double runs = 0;
    double bias = 0;
    for (std::uint64_t seed = 0; seed < seeds; ++seed) {
      const ReliabilityAnalysis analysis = analyse(problem, seed);
      const auto [value, low, high] = analysis.estimate().chance;
      held += low <= problem.chance && problem.chance <= high ? 1.0 / seeds : 0;
      squares += std::pow(value / problem.chance - 1, 2) / seeds;
      bias += (value / problem.chance - 1) / seeds;
      runs += static_cast<double>(analysis.runs().all.size()) / seeds;
    }
    std::printf("| %-28s | %.1e | %4.0f | %.3f | %+.3f | %.2f |\n", problem.name.c_str(),
                problem.chance, runs, std::sqrt(squares), bias, held);
    // At a true 95%, so few hold once in 400 tries.
    EXPECT_GE(held, 0.79) << problem.name;
    EXPECT_LT(std::sqrt(squares), 0.3) << problem.name;
    held_in_all += held / static_cast<double>(limit_states().size());
  }
  EXPECT_GE(held_in_all, 0.93);
}

TEST(Reliability, GivesEachDesignPointWithItsShare) {
  const auto regions = analyse(two_sided(5, 4), 0).regions();
  ASSERT_EQ(regions.size(), 2U);
  EXPECT_NEAR(regions[0].tangent.index, 3.9, 1e-3);
  EXPECT_NEAR(diagonal(regions[1].tangent.design_point()), -4.1, 1e-3);
  EXPECT_NEAR(regions[0].share, normal_cdf(-3.9) / two_sided(5, 4).chance, 0.06);
}

TEST(Reliability, TheDesignPointOfAWedgeIsItsTip) {
  for (const double noise : {0.0, 0.05}) {
    LimitState problem = wedge(3, 3.5, 0.4, 3);
    problem.margin = [noise, exact = problem.margin](const Vector& u, Random& random) {
      return exact(u, random) + noise * random.normal();
    };
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      const Vector found = analyse(problem, seed).regions().at(0).tangent.design_point();
      EXPECT_LT((found - 3.5 * Vector::Unit(3, 0)).norm(), noise > 0 ? 0.7 : 0.01) << seed;
    }
  }
}

TEST(Reliability, TwoConditionsMeetAtTheirCornerWhateverTheirUnits) {
  const std::vector<std::function<double(double, double)>> margins{
      [](double a, double b) { return std::min(100 * (a - 2.5), b - 2); },
      [](double a, double b) { return std::min(std::exp(a) - std::exp(2.5), b - 2); },
      [](double a, double b) { return std::min(a * a * a - 15.625, 1e-3 * (b - 2)); },
      [](double a, double b) { return std::min(std::abs(a) - 2.5, std::abs(b) - 2); }};
  for (std::size_t i = 0; i < margins.size(); ++i) {
    const auto margin = [&](const Vector& u, Random&) { return margins[i](u[0], u[1]); };
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      const auto regions = analyse({"", 3, margin, 0}, seed).regions();
      ASSERT_FALSE(regions.empty());
      for (const FailureRegion& region : regions) {
        const Vector found = region.tangent.design_point().head(2).cwiseAbs();
        EXPECT_LT(std::hypot(found[0] - 2.5, found[1] - 2), 0.6)
            << i << ", seed " << seed << ": " << found.transpose();
      }
    }
  }
}

TEST(Reliability, CountsPlainSamplesUntilAChanceWithNoFailureIsBounded) {
  ReliabilityAnalysis analysis(
      {.stepped = {false, false}, .limits = 1, .seed = 0, .budget = 1000, .threshold = 0.01});
  for (std::size_t run = 0; const auto request = analysis.ask(); ++run) {
    analysis.started(request->note);
    analysis.ended(run, ScoredRun::State::complete, {-1});
  }
  EXPECT_LE(analysis.estimate().chance.high, 0.01);
}

TEST(MarginLaw, FollowsASkewedMarginIntoItsTail) {
  Random random(0, 0);
  const Matrix scores = Matrix::NullaryExpr(3, 32, [&random] { return random.normal(); });
  const Vector logarithms = 0.15 * scores.colwise().sum() / std::sqrt(3.0);
  // The mean and the deviation alone would put these at 5.3 and 3.0.
  for (const double sign : {1.0, -1.0}) {
    const Vector margins = sign * (logarithms.array().exp() - std::exp(sign * 0.15 * 4));
    const MarginLaw law = MarginLaw::fit(scores, margins);
    EXPECT_NEAR(law.index(), 4, 0.3);
    EXPECT_NEAR(law.at(law.index()), 0, 1e-12);
  }
}

TEST(Reliability, OwnsUpToMoreRegionsThanItCanSearch) {
  const LimitState problem = any_of(50, 50, 4.5);
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const ReliabilityAnalysis analysis = analyse(problem, seed);
    EXPECT_FALSE(analysis.precise());
    EXPECT_GT(analysis.estimate().chance.high, problem.chance);
  }
}

TEST(Reliability, BoundsAChanceThatNoRunShows) {
  const ReliabilityAnalysis analysis = analyse(plane(3, 14), 0);
  EXPECT_TRUE(analysis.out_of_reach());
  EXPECT_EQ(analysis.estimate().chance.value, 0);
  EXPECT_GT(analysis.estimate().chance.high, 3.0 / 2000);
}

}  // namespace
}  // namespace chronofleet::detail
