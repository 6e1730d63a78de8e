#pragma once

// Problems with exact answers, sampled as `uq` samples them, but with no processes.

#include <cmath>
#include <functional>
#include <numbers>
#include <string>
#include <vector>

#include "analysis/statistics/control_variate_estimator.hpp"
#include "core/random.hpp"
#include "numerics/sobol.hpp"

namespace chronofleet::detail::coverage {

using Unit = std::vector<double>;

struct Problem {
  std::string name;
  std::size_t dimensions;
  std::function<double(const Unit&)> model;
  double mean;
  double deviation;
  /// The 90% quantile, and the chance of at most that, which ties make larger.
  double quantile;
  double chance = 0.9;
};

/// A standard normal variable to which every coordinate adds as much.
inline double blend(const Unit& u) {
  double sum = 0;
  for (const double x : u) sum += normal_quantile(x);
  return sum / std::sqrt(static_cast<double>(u.size()));
}

inline std::vector<Problem> problems() {
  const double z = normal_quantile(0.9);
  const double pi = std::numbers::pi;
  const auto lognormal = [z](const char* name, std::size_t dimensions, double s) {
    return Problem{name,
                   dimensions,
                   [s](const Unit& u) { return std::exp(s * blend(u)); },
                   std::exp(s * s / 2),
                   std::sqrt(std::expm1(s * s) * std::exp(s * s)),
                   std::exp(s * z)};
  };
  return {
      {"smooth, 1", 1, [](const Unit& u) { return u[0] * u[0]; }, 1.0 / 3, std::sqrt(4.0 / 45),
       0.81},
      {"smooth, 2", 2, [](const Unit& u) { return u[0] + u[1]; }, 1, std::sqrt(1.0 / 6),
       2 - std::sqrt(0.2)},
      {"normal, 20", 20, blend, 0, 1, z},
      lognormal("skewed, 5", 5, 0.5),
      lognormal("long tail, 1", 1, 1),
      lognormal("long tail, 10", 10, 1),
      lognormal("long tail, wider, 1", 1, 1.5),
      lognormal("long tail, widest, 3", 3, 2),
      {"long tail, Pareto's, 1", 1, [](const Unit& u) { return std::pow(1 - u[0], -1.0 / 3); }, 1.5,
       std::sqrt(0.75), std::cbrt(10.0)},
      {"kink, 4", 4, [](const Unit& u) { return std::max(blend(u), 0.0); }, 1 / std::sqrt(2 * pi),
       std::sqrt(0.5 - 0.5 / pi), z},
      {"jump, 1", 1, [](const Unit& u) { return u[0] + (u[0] > 0.51 ? 1 : 0); }, 0.99,
       std::sqrt(1.0 / 12 + 2 * 0.49 * 0.51), 1.9},
      {"yes or no, 3", 3, [z](const Unit& u) { return blend(u) > z - 0.5 ? 1.0 : 0.0; },
       std::erfc((z - 0.5) / std::sqrt(2)) / 2,
       std::sqrt(std::erfc((z - 0.5) / std::sqrt(2)) * std::erfc((0.5 - z) / std::sqrt(2))) / 2, 1,
       1},
      {"two dice, 2", 2, [](const Unit& u) { return std::ceil(6 * u[0]) + std::ceil(6 * u[1]); }, 7,
       std::sqrt(35.0 / 6), 10, 33.0 / 36},
      // No design helps here.
      {"noise, 1", 1,
       [](const Unit& u) { return Random(static_cast<std::uint64_t>(u[0] * 0x1p52), 0).normal(); },
       0, 1, z},
  };
}

enum class Layout : std::uint8_t { random, lhs, sobol };

inline std::vector<Unit> points(Layout layout, std::size_t dimensions, std::size_t count,
                                std::uint64_t seed) {
  Random random(seed, 0);
  std::vector<Unit> all(count, Unit(dimensions));
  for (std::size_t first = 0; first < uq_replicates; ++first) {
    const std::size_t size = (count - first + uq_replicates - 1) / uq_replicates;
    const auto at = [&](std::size_t i) -> Unit& { return all[first + i * uq_replicates]; };
    if (layout == Layout::sobol) {
      Sobol sobol(dimensions, random.bits());
      for (std::size_t i = 0; i < size; ++i) at(i) = sobol.point(static_cast<std::int64_t>(i));
      continue;
    }
    for (std::size_t axis = 0; axis < dimensions; ++axis) {
      for (std::size_t i = 0; i < size; ++i) {
        const double x = random.uniform();
        at(i)[axis] =
            layout == Layout::lhs ? (static_cast<double>(i) + x) / static_cast<double>(size) : x;
        std::swap(at(i)[axis], at(random.below(i + 1))[axis]);
      }
    }
  }
  return all;
}

inline LevelValues run(const std::function<double(const Unit&)>& model, const std::vector<Unit>& at,
                       std::size_t count) {
  LevelValues values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = model(at[i]);
  return values;
}

/// The shares of seeds in which each interval held the exact value.
struct Score {
  double mean = 0;
  double deviation = 0;
  double quantile = 0;
  double chance = 0;
  /// Of the mean's interval, on average.
  double width = 0;
  /// Of the mean, in deviations.
  double bias = 0;
  double squared_error = 0;

  void add(const ControlVariateEstimator& scatter, const Problem& problem, double weight) {
    const auto held = [weight](const ConfidenceInterval& found, double exact) {
      return found.low <= exact && exact <= found.high ? weight : 0;
    };
    const ConfidenceInterval found = scatter.mean();
    const double error = (found.value - problem.mean) / problem.deviation;
    mean += held(found, problem.mean);
    deviation += held(scatter.deviation(), problem.deviation);
    quantile += held(scatter.quantile(0.9), problem.quantile);
    chance += held(scatter.probability_at_most(problem.quantile), problem.chance);
    width += weight * (found.high - found.low) / problem.deviation;
    bias += weight * error;
    squared_error += weight * error * error;
  }
};

inline Score score(const Problem& problem, Layout layout, std::size_t count, unsigned seeds) {
  Score score;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    const auto at = points(layout, problem.dimensions, count, mix(count) + seed);
    score.add(ControlVariateEstimator({run(problem.model, at, count)}, layout != Layout::random),
              problem, 1.0 / seeds);
  }
  return score;
}

}  // namespace chronofleet::detail::coverage
