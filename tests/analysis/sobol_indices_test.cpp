#include "analysis/sensitivity/sobol_indices.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "analysis/sensitivity/radial_design.hpp"
#include "analysis/sensitivity/surrogate_indices.hpp"
#include "core/random.hpp"

namespace chronofleet::detail {
namespace {

using std::numbers::pi;

// A function on the unit cube, with its exact indices.
struct Problem {
  std::function<double(const Point&)> value;
  std::vector<double> first;
  std::vector<double> total;

  [[nodiscard]] Domain domain() const {
    Space space;
    for (std::size_t i = 0; i < first.size(); ++i) space.set(std::to_string(i), uniform(0, 1));
    return Domain(space);
  }
};

Problem ishigami() {
  const double v1 = std::pow(1 + 0.1 * std::pow(pi, 4) / 5, 2) / 2;
  const double v2 = 49.0 / 8;
  const double v13 = 0.01 * std::pow(pi, 8) * 8 / 225;
  const double v = v1 + v2 + v13;
  return {[](const Point& u) {
            const auto x = [&u](std::size_t i) { return pi * (2 * u[i] - 1); };
            return std::sin(x(0)) * (1 + 0.1 * std::pow(x(2), 4)) + 7 * std::pow(std::sin(x(1)), 2);
          },
          {v1 / v, v2 / v, 0},
          {(v1 + v13) / v, v2 / v, v13 / v}};
}

// The product of 1 + size × shape(u), for a shape with a mean of 0 and a variance of 1.
Problem product(const std::vector<double>& sizes, double (*shape)(double)) {
  Problem problem;
  problem.value = [=](const Point& u) {
    double value = 1;
    for (std::size_t i = 0; i < sizes.size(); ++i) value *= 1 + sizes[i] * shape(u[i]);
    return value;
  };
  double all = 1;
  for (const double size : sizes) all *= 1 + size * size;
  for (const double size : sizes) {
    problem.first.push_back(size * size / (all - 1));
    problem.total.push_back(problem.first.back() * all / (1 + size * size));
  }
  return problem;
}

Problem kinked() {
  return product({0.58, 0.29, 0.1, 0.01, 0},
                 [](double u) { return std::numbers::sqrt3 * (std::abs(4 * u - 2) - 1); });
}
Problem stepped() {
  return product({0.45, 0.4, 0.3, 0.1},
                 [](double u) { return ((u > 0.3 ? 1 : 0) - 0.7) / std::sqrt(0.21); });
}

// The exponential of a weighted sum of normal variables.
Problem long_tailed(const std::vector<double>& weights) {
  std::vector<double> sizes;
  sizes.reserve(weights.size());
  for (const double weight : weights) sizes.push_back(std::sqrt(std::expm1(weight * weight)));
  Problem problem = product(sizes, nullptr);
  problem.value = [=](const Point& u) {
    double sum = 0;
    for (std::size_t i = 0; i < weights.size(); ++i) sum += weights[i] * normal_quantile(u[i]);
    return std::exp(sum);
  };
  return problem;
}

RunValues radial_runs(const Problem& problem, std::uint64_t seed, std::int64_t groups,
                      double failing = 0) {
  RadialDesign design(problem.first.size(), seed);
  RunValues values;
  for (std::int64_t run = 0; run < groups * design.group_size(); ++run) {
    values.numbers.push_back(
        Random(seed, run).uniform() < failing ? NAN : problem.value(design.probabilities(run)));
  }
  return values;
}

RunValues sobol_runs(const Problem& problem, std::uint64_t seed, std::int64_t runs) {
  Sobol sobol(problem.first.size(), seed);
  RunValues values;
  for (std::int64_t run = 0; run < runs; ++run)
    values.numbers.push_back(problem.value(sobol.point(run)));
  return values;
}

void expect_near(const SobolIndices& found, const Problem& problem, double tolerance) {
  for (std::size_t i = 0; i < problem.first.size(); ++i) {
    EXPECT_NEAR(found.first[i].value, problem.first[i], tolerance) << i;
    EXPECT_NEAR(found.total[i].value, problem.total[i], tolerance) << i;
  }
}

// Of the index whose intervals hold its exact value least often.
double coverage(const Problem& problem, std::uint64_t seeds,
                const std::function<SobolIndices(std::uint64_t)>& estimate) {
  std::vector<double> held(2 * problem.first.size());
  const auto holds = [](const SobolIndex& share, double exact) {
    return share.low <= exact && exact <= share.high ? 1 : 0;
  };
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const SobolIndices found = estimate(seed);
    for (std::size_t i = 0; i < problem.first.size(); ++i) {
      held[2 * i] += holds(found.first[i], problem.first[i]);
      held[2 * i + 1] += holds(found.total[i], problem.total[i]);
    }
  }
  return std::ranges::min(held) / static_cast<double>(seeds);
}

TEST(SobolIndices, IshigamiIsRightWithSomeRunsFailing) {
  const Problem problem = ishigami();
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const auto found =
        sobol_indices(problem.domain(), seed, radial_runs(problem, seed, 2048, 0.02));
    expect_near(found.value(), problem, 1e-3);
    EXPECT_THAT(found->clustered, testing::IsEmpty());
  }
}

TEST(SobolIndices, IntervalsHoldEachIndex) {
  for (const Problem& problem : {ishigami(), kinked(), stepped()}) {
    const auto estimate = [&](std::uint64_t seed) {
      return sobol_indices(problem.domain(), seed, radial_runs(problem, seed, 100, 0.02)).value();
    };
    EXPECT_GE(coverage(problem, 200, estimate), 0.9) << problem.first.size() << " parameters";
  }
}

TEST(SobolIndices, IntervalsHoldForLongTailsAndFewRuns) {
  for (const Problem& problem :
       {long_tailed({0.8, 0.5, 0.2}), long_tailed({1.2, 0.8, 0.3}), kinked(), stepped()}) {
    for (const std::int64_t groups : {8, 12, 32, 256}) {
      const auto estimate = [&](std::uint64_t seed) {
        return sobol_indices(problem.domain(), seed, radial_runs(problem, seed, groups)).value();
      };
      EXPECT_GE(coverage(problem, 200, estimate), 0.9) << problem.first[0] << " with " << groups;
    }
  }
}

TEST(SobolIndices, NeitherMeanNorScaleMatters) {
  const Problem problem = kinked();
  for (const double scale : {1e-200, 1e200}) {
    RunValues values = radial_runs(problem, 1, 256);
    for (double& value : values.numbers) value = scale * (1e9 + value);
    const SobolIndices found = sobol_indices(problem.domain(), 1, values).value();
    expect_near(found, problem, 0.01);
    EXPECT_LT(found.total.back().high, 1e-3);
  }
}

TEST(SobolIndices, ARegionOfFailuresIsFoundAndLeftOut) {
  // What is left of the first range is half as wide, and so has a quarter of the variance.
  const Problem problem{
      [](const Point& u) { return u[0] > 0.5 ? NAN : u[0] + u[1]; }, {0.2, 0.8}, {0.2, 0.8}};
  const Domain domain = problem.domain();
  for (const SobolIndices& found :
       {sobol_indices(domain, 0, radial_runs(problem, 0, 1024)).value(),
        surrogate_indices(domain, 0, sobol_runs(problem, 0, 64), {}).value().indices}) {
    EXPECT_THAT(found.clustered, testing::ElementsAre(0));
    expect_near(found, problem, 0.02);
  }
}

TEST(SurrogateIndices, IshigamiTakes300Runs) {
  const Problem problem = ishigami();
  const auto found = surrogate_indices(problem.domain(), 0, sobol_runs(problem, 0, 300), {});
  expect_near(found.value().indices, problem, 0.002);
  EXPECT_GT(found->r2, 0.999);
}

TEST(SurrogateIndices, IntervalsIncludeAPoorFit) {
  const Problem problem = stepped();
  const auto estimate = [&](std::uint64_t seed) {
    const auto found = surrogate_indices(problem.domain(), seed, sobol_runs(problem, seed, 80),
                                         SurrogateKind::pce);
    EXPECT_LT(found.value().r2, 0.95);
    return found->indices;
  };
  EXPECT_GE(coverage(problem, 20, estimate), 0.9);
}

}  // namespace
}  // namespace chronofleet::detail
