#include <gtest/gtest.h>

#include <cmath>

#include "core/json.hpp"
#include "numerics/resampling.hpp"
#include "search/importance_sampling/sampler.hpp"

namespace chronofleet::detail {
namespace {

using Function = std::function<double(const Point&)>;

Space unit_cube(int dimensions) {
  Space space;
  for (int i = 0; i < dimensions; ++i) space.set("x" + std::to_string(i), uniform(0, 1));
  return space;
}

struct Sampled {
  Sampled(const Domain& domain, std::uint64_t seed, std::int64_t budget,
          const Function& log_likelihood)
      : sampler({domain, seed, budget}, no_residuals) {
    for (std::size_t i = 0; std::cmp_less(i, budget); ++i) {
      const Proposal& proposal = proposals.emplace_back(sampler.ask().value());
      sampler.started(proposal.point, proposal.note);
      sampler.ended(i, log_likelihood(proposal.point));
    }
    weighing = sampler.importance_weights();
  }

  [[nodiscard]] double mean(const Function& function) const {
    double sum = 0;
    for (Index i = 0; const Proposal& proposal : proposals)
      sum += weighing.weights[i++] * function(proposal.point);
    return sum / weighing.weights.sum();
  }
  // A mean within 0.1 deviations, and a deviation within 10%.
  void expect_moments(std::size_t axis, double centre, double deviation) const {
    const auto standard = [&](const Point& x) { return (x[axis] - centre) / deviation; };
    EXPECT_TRUE(weighing.posterior);
    EXPECT_NEAR(mean(standard), 0, 0.1) << "axis " << axis;
    EXPECT_NEAR(std::sqrt(mean([&](const Point& x) { return std::pow(standard(x), 2); })), 1, 0.1)
        << "axis " << axis;
  }

  ResidualLayout no_residuals;
  PosteriorSampler sampler;
  std::vector<Proposal> proposals;
  PosteriorSampler::ImportanceWeights weighing;
};

TEST(PosteriorSampler, MatchesANarrowGaussianWithStrongCorrelations) {
  constexpr double deviation = 0.002;
  constexpr double correlation = 0.99;
  const Domain domain(unit_cube(6));
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const Sampled sampled(domain, seed, 2000, [](const Point& x) {
      double squares = std::pow(x[0] - 0.3, 2);
      for (std::size_t i = 1; i < x.size(); ++i)
        squares += std::pow(x[i] - 0.3 - correlation * (x[i - 1] - 0.3), 2) /
                   (1 - correlation * correlation);
      return -squares / (2 * deviation * deviation);
    });
    for (std::size_t axis = 0; axis < 6; ++axis) sampled.expect_moments(axis, 0.3, deviation);
  }
}

TEST(PosteriorSampler, GivesEachOfTwoModesItsShare) {
  const Domain domain(unit_cube(2));
  const auto hump = [](const Point& x, double centre, double width) {
    return -(std::pow(x[0] - centre, 2) + std::pow(x[1] - 0.4, 2)) / (2 * width * width) -
           2 * std::log(width);
  };
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const Sampled sampled(domain, seed, 2000, [&](const Point& x) {
      return log_add(std::log(0.7) + hump(x, 0.2, 0.006), std::log(0.3) + hump(x, 0.8, 0.004));
    });
    // Three standard errors of 800 independent draws.
    EXPECT_NEAR(sampled.mean([](const Point& x) { return x[0] > 0.5; }), 0.3, 0.05);
  }
}

TEST(PosteriorSampler, KeepsTwoSmallModesInFiveDimensions) {
  const Domain domain(unit_cube(5));
  const auto hump = [](const Point& x, double centre) {
    return -(as_vector(x).array() - centre).square().sum() / 8e-4;
  };
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    const Sampled sampled(domain, seed, 3000,
                          [&](const Point& x) { return log_add(hump(x, 0.3), hump(x, 0.75)); });
    EXPECT_NEAR(sampled.mean([](const Point& x) { return x[0] > 0.5; }), 0.5, 0.05);
  }
}

TEST(PosteriorSampler, FollowsAThinCurvedRidge) {
  const Domain domain(unit_cube(2));
  const Sampled sampled(domain, 1, 5000, [](const Point& x) {
    const double along = (x[0] - 0.5) / 0.1;
    return -(along * along + std::pow((x[1] - 0.2 - 0.05 * along * along) / 0.003, 2)) / 2;
  });
  sampled.expect_moments(0, 0.5, 0.1);
  sampled.expect_moments(1, 0.25, std::hypot(0.05 * std::sqrt(2.0), 0.003));
}

// Student's t, as a likelihood is once an unknown noise is integrated out.
TEST(PosteriorSampler, ClosesInOnAHeavyTailedLikelihood) {
  const Domain domain(unit_cube(4));
  const Sampled sampled(domain, 2, 2500, [](const Point& x) {
    return -25 * std::log1p((as_vector(x).array() - 0.4).square().sum() / 44e-6);
  });
  sampled.expect_moments(3, 0.4, 0.001);
}

TEST(PosteriorSampler, WithNoDataGivesThePriorWithinTheConstraints) {
  const Domain domain({{"a", uniform(0, 1)}, {"b", uniform(0, 1)}, {"c", normal(0, 1)}}, {"a < b"});
  const Sampled sampled(domain, 3, 2000, [](const Point&) { return 0.0; });
  sampled.expect_moments(0, 1.0 / 3, std::sqrt(1.0 / 18));
  sampled.expect_moments(2, 0.5, 1 / Axis::deviations);
}

TEST(PosteriorSampler, SaysWhenItHasNotArrived) {
  const Domain domain(unit_cube(5));
  const Sampled sampled(domain, 0, 200, [](const Point& x) {
    return -1e6 * (as_vector(x).array() - 0.4).abs().sum();
  });
  EXPECT_FALSE(sampled.weighing.posterior);
}

TEST(PosteriorSampler, GoesOnAlikeFromStoredNotes) {
  const Domain domain({{"a", uniform(0, 1)}, {"n", randint(0, 20)}});
  const Function fit = [](const Point& x) { return -500 * std::pow(x[0] - x[1] * x[1], 2); };
  const Sampled whole(domain, 4, 600, fit);
  PosteriorSampler resumed({domain, 4, 600}, whole.no_residuals);
  for (std::size_t i = 0; const Proposal& proposal : whole.proposals) {
    if (i >= 333) {
      ASSERT_EQ(resumed.ask().value().point, proposal.point) << i;
    }
    resumed.started(proposal.point, parse_json(to_json(proposal.note)).table());
    resumed.ended(i++, fit(proposal.point));
  }
}

}  // namespace
}  // namespace chronofleet::detail
