#include "analysis/fit/target.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

namespace chronofleet::detail {
namespace {

using Array = std::vector<double>;

Array predicted(const Target& target, const Outputs& outputs) {
  const Vector values = Predictor(target, outputs).at(target.rows_without({}), 0);
  return {values.begin(), values.end()};
}

TEST(Target, InterpolatesButNeverExtrapolates) {
  const Outputs outputs{{"time", Array{0, 1, 3}}, {"y", Array{0, 10, 30}}};
  EXPECT_EQ(predicted({.name = "y", .values = {1, 1, 1}, .abscissas = {2, 0.5, 3}, .along = "time"},
                      outputs),
            (Array{20, 5, 30}));
  EXPECT_THROW(
      predicted({.name = "y", .values = {1}, .abscissas = {3.1}, .along = "time"}, outputs),
      Mismatch);
}

TEST(Target, AnAbscissaMayDescendButNotTurn) {
  const Target target{.name = "y", .values = {0}, .abscissas = {1}, .along = "slip"};
  EXPECT_EQ(predicted(target, {{"slip", Array{2, 0}}, {"y", Array{0, 10}}}), Array{5});
  EXPECT_THROW(predicted(target, {{"slip", Array{0, 2, 0}}, {"y", Array{0, 1, 2}}}), Mismatch);
}

TEST(Target, WithoutTimesMatchesByPositionAroundGaps) {
  const Target target{.name = "y", .values = {1, 1}, .positions = {0, 2}, .length = 3};
  EXPECT_EQ(predicted(target, {{"y", Array{5, 6, 7}}}), (Array{5, 7}));
  EXPECT_EQ(predicted(target, {{"y", 3.0}}), (Array{3, 3}));
  EXPECT_THROW(predicted(target, {{"y", Array{5, 6}}}), Mismatch);
}

Interpolant sampled(double step, double (*function)(double)) {
  Array places;
  Array values;
  for (int i = 0; i <= 40; ++i) values.push_back(function(places.emplace_back(i * step)));
  return {places, values};
}

TEST(Interpolant, KeepsThePeaksOfTenSamplesAPeriod) {
  const auto wave = [](double x) { return std::sin(2 * std::numbers::pi * x + 0.4); };
  Interpolant interpolant = sampled(0.1, wave);
  // Straight lines would be off by 0.05.
  for (int i = 20; i < 380; ++i) EXPECT_NEAR(interpolant(i * 0.01), wave(i * 0.01), 1e-3);
}

TEST(Interpolant, DoesNotRingAtAnImpact) {
  Interpolant impact = sampled(1, [](double x) { return x < 20 ? 0 : std::exp(20 - x); });
  for (int i = 0; i <= 400; ++i) {
    const double value = impact(i * 0.1);
    EXPECT_TRUE(i <= 190 ? value == 0 : value >= 0 && value <= 1) << i;
  }
}

}  // namespace
}  // namespace chronofleet::detail
