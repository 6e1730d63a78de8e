#include <gtest/gtest.h>

#include <chronofleet/soil.hpp>

namespace chronofleet {
namespace {

// The positions of a bed, and the force on a ball that is dragged through it.
std::vector<double> ploughed(int threads, std::optional<double> reach) {
  Soil soil({.spacing = 0.01, .period = {0.24, 0.12}, .reach = reach, .threads = threads});
  BodyState ball{.position = {0, 0, 0.05}, .velocity = {2, 0, -1}};
  soil.add_wall(SoilShape::plane());
  soil.add_body({SoilShape::sphere(0.03)}, ball);
  soil.fill(SoilShape::box({0.24, 0.12, 0.06}, {0, 0, 0.03}));
  constexpr double seconds = 1e-3;
  for (int step = 0; step < 10; ++step) {
    soil.advance(seconds, {&ball, 1});
    for (std::size_t i = 0; i < 3; ++i) ball.position[i] += seconds * ball.velocity[i];
  }
  std::vector<double> state{soil.body_loads()[0].force[0]};
  for (const SoilParticle& particle : soil.particles())
    state.insert(state.end(), particle.position.begin(), particle.position.end());
  return state;
}

TEST(SoilThreads, GiveTheBitsOfOne) {
  for (const std::optional<double> reach : {std::optional<double>(), std::optional(0.05)}) {
    const std::vector<double> serial = ploughed(1, reach);
    EXPECT_LT(serial[0], 0);
    EXPECT_EQ(ploughed(3, reach), serial);
  }
}

}  // namespace
}  // namespace chronofleet
