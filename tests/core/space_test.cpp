#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <set>

#include "core/domain.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "core/random.hpp"

namespace chronofleet::detail {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Value draw(const Axis& axis, double probability) { return axis.value(axis.quantile(probability)); }

TEST(Axis, QuantilesMatchClosedForms) {
  EXPECT_DOUBLE_EQ(draw({"x", uniform(2, 6)}, 0.25).number(), 3);
  EXPECT_NEAR(draw({"x", loguniform(1e-3, 1e3)}, 2.0 / 3).number(), 10, 1e-12);
  EXPECT_NEAR(draw({"x", normal(5, 2)}, 0.975).number(), 5 + 2 * 1.959963984540054, 1e-12);
  EXPECT_NEAR(draw({"x", lognormal(1, 0.5)}, 0.025).number(), std::exp(1 - 0.5 * 1.959963984540054),
              1e-12);
}

TEST(Axis, DiscreteValuesAreEquallyLikelyAndExact) {
  const auto counts = [](const Distribution& distribution) {
    const Axis axis("x", distribution);
    std::map<std::string, int> seen;
    for (int i = 0; i < 1200; ++i) ++seen[to_json(draw(axis, (i + 0.5) / 1200))];
    return seen;
  };
  using Counts = std::map<std::string, int>;
  EXPECT_EQ(counts(randint(-1, 2)), (Counts{{"-1", 400}, {"0", 400}, {"1", 400}}));
  EXPECT_EQ(counts(randint(0, 10, 5)), (Counts{{"0", 600}, {"5", 600}}));
  EXPECT_EQ(counts(uniform(0, 0.3, 0.1)),
            (Counts{{"0.0", 300}, {"0.1", 300}, {"0.2", 300}, {"0.3", 300}}));
  EXPECT_EQ(counts(uniform(-0.3, 0.35, 0.3)), (Counts{{"-0.3", 400}, {"0.0", 400}, {"0.3", 400}}));
  EXPECT_EQ(counts(choice({"a", true, 3})), (Counts{{"\"a\"", 400}, {"true", 400}, {"3", 400}}));
}

TEST(Axis, ValuesSurviveTheTripThroughTheirCoordinate) {
  Random random(1, 0);
  for (const Distribution& distribution :
       {randint(-5, 1000), uniform(0.1, 7, 0.01), loguniform(1, 1e4, 1), normal(0, 3, 0.5),
        lognormal(0, 2, 0.1), grid({3, 1, 2}), choice({"a", "b"})}) {
    const Axis axis("x", distribution);
    for (int i = 0; i < 500; ++i) {
      const Value value = draw(axis, random.uniform());
      ASSERT_EQ(axis.value(axis.coordinate(value)), value) << to_json(value);
    }
  }
}

TEST(Axis, RefusesNonsenseByName) {
  const auto refuses = [](const Distribution& distribution, const char* cause) {
    EXPECT_THAT([&] { Axis("fy", distribution); },
                ThrowsMessage<InputError>(AllOf(HasSubstr("parameters.fy"), HasSubstr(cause))));
  };
  refuses(uniform(2, 1), "reversed");
  refuses(uniform(1, 1), "not a usable range");
  refuses(uniform(0, HUGE_VAL), "finite");
  refuses(loguniform(0, 1), "positive");
  refuses(normal(0, 0), "standard deviation");
  refuses(lognormal(4000, 100), "logarithm");
  refuses(uniform(0, 1, 2), "step");
  refuses(choice({}), "empty");
  refuses(choice({1, 1.0}), "twice");
}

TEST(Expression, ReadsWhatPeopleType) {
  const Table values{{"a", 2}, {"lambda", 0.5}, {"soil", "clay"}, {"on", true}, {"pad mass", 5}};
  const auto value = [&](const char* text) { return Expression("key", text).evaluate(values); };
  EXPECT_EQ(value("a**3 + 1e-1 * 10 + sqrt (4)"), 11);
  EXPECT_EQ(value("lambda < a and soil == 'clay' and on"), 1);
  EXPECT_EQ(value("soil != \"clay\" or a > 5"), 0);
  EXPECT_EQ(value("max(a, `pad mass`)"), 5);
  // Read from the left as C does, the first would be true.
  EXPECT_EQ(value("0 < a < 1.5"), 0);
  EXPECT_EQ(value("0 < a * (lambda < 1) < 3"), 1);
}

TEST(Domain, RefusesConstraintsThatCannotWork) {
  const auto refuses = [](const char* constraint, const char* cause) {
    EXPECT_THAT([&] { Domain({{"kappa", uniform(0, 1)}}, {constraint}); },
                ThrowsMessage<InputError>(HasSubstr(cause)));
  };
  refuses("kapa < 1", "Did you mean 'kappa'?");
  refuses("kappa = 1", "'=='");
  refuses("kappa + 1", "compares nothing");
  refuses("kappa < ", "missing");
  refuses("kappa < 0,5", "decimals take a point");
  refuses("root(kappa) < 1", "'root'");
}

TEST(Seeds, DifferForEveryTrialAndFitASignedInt) {
  std::set<std::uint32_t> seeds;
  for (int number = 0; number < 200'000; ++number) seeds.insert(trial_seed(7, number));
  EXPECT_EQ(seeds.size(), 200'000);
  EXPECT_LT(*seeds.rbegin(), 1U << 31U);
  EXPECT_NE(trial_seed(7, 0), trial_seed(8, 0));
}

TEST(Json, KeepsNumbersExactly) {
  Random random(2, 0);
  for (int i = 0; i < 2000; ++i) {
    const double x = random.normal() * std::pow(10, 40 * random.normal());
    ASSERT_EQ(parse_json(to_json(x)).number(), x);
  }
  EXPECT_TRUE(parse_json(to_json(3)).is_integer());
  EXPECT_FALSE(parse_json(to_json(3.0)).is_integer());
}

TEST(Names, SuggestsOnlyCloseOnes) {
  EXPECT_EQ(nearest_name("trails", {"targets", "trials"}), "trials");
  EXPECT_EQ(nearest_name("FY", {"beta", "fy"}), "fy");
  EXPECT_EQ(nearest_name("label", {"beta", "fy"}), std::nullopt);
}

}  // namespace
}  // namespace chronofleet::detail
