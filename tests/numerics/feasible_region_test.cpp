#include "numerics/feasible_region.hpp"

#include <gtest/gtest.h>

#include "numerics/linear.hpp"

namespace chronofleet::detail {
namespace {

Space several(int count, const Distribution& each) {
  Space space;
  for (int i = 0; i < count; ++i) space.set(std::string(1, static_cast<char>('a' + i)), each);
  return space;
}

Vector mean_of_draws(const Domain& domain, int draws) {
  const FeasibleRegion region(domain);
  Random random(0, 0);
  Vector sum = Vector::Zero(std::ssize(domain.axes()));
  for (int k = 0; k < draws; ++k) {
    const Point point = region.draw(random, 1, [](const Point&) { return true; }).value();
    EXPECT_TRUE(domain.feasible(point));
    sum += as_vector(point);
  }
  return sum / draws;
}

TEST(FeasibleRegion, RoundingNeitherBreaksNorMakesAComparison) {
  const auto holds = [](const std::string& text, double a, double b) {
    return Expression("key", text).holds({{"a", a}, {"b", b}});
  };
  EXPECT_TRUE(holds("a + b == 0.3", 0.1, 0.2));
  EXPECT_TRUE(holds("a + b - 0.3 == 0", 0.1, 0.2));
  EXPECT_TRUE(holds("(a > 1) or (0 < a + b <= 0.3)", 0.1, 0.2));
  EXPECT_FALSE(holds("a + b != 0.3", 0.1, 0.2));
  EXPECT_FALSE(holds("a + b < 0.8", 0.7, 0.1));
  EXPECT_FALSE(holds("a == b", 1e-20, 2e-20));
  EXPECT_FALSE(holds("a == b", 1e14, 1e14 + 1));
  EXPECT_FALSE(holds("sqrt(a) != b", -1, 0));
}

TEST(FeasibleRegion, DrawsOfOrderedValuesHaveTheMeansOfOrderStatistics) {
  const Domain domain(several(8, uniform(0, 1)), {"a < b < c < d < e < f < g < h"});
  const Vector error = mean_of_draws(domain, 300) - Vector::LinSpaced(8, 1, 8) / 9;
  EXPECT_LT(error.cwiseAbs().maxCoeff(), 0.04);
}

TEST(FeasibleRegion, DrawsMeetEqualitiesOfAnyScaleAndKind) {
  const Domain logarithmic(several(4, loguniform(1e-3, 1e3)), {"a + b + c == 10", "d == 2 * a"});
  EXPECT_EQ(FeasibleRegion(logarithmic).dependent_axes().size(), 2U);
  (void)mean_of_draws(logarithmic, 30);
  const Vector shares =
      mean_of_draws(Domain(several(5, randint(0, 1001)), {"a + b + c + d + e == 1000"}), 200);
  EXPECT_LT((shares.array() - 0.2).abs().maxCoeff(), 0.04);
}

TEST(FeasibleRegion, TheNearestPointIsTheProjection) {
  const Domain domain(several(3, uniform(0, 1)), {"a + b + c == 1"});
  const Point point = FeasibleRegion(domain).nearest({0.9, 0.5, 0.05});
  EXPECT_TRUE(as_vector(point).isApprox(Eigen::Vector3d(0.7, 0.3, 0), 1e-8));
}

}  // namespace
}  // namespace chronofleet::detail
