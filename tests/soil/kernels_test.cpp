#include "soil/sph/cpu/kernels.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "soil/sph/material.hpp"

namespace chronofleet::detail::soil {
namespace {

// One particle, normally consolidated to 100 kPa, and squeezed along z.
class Triaxial : public testing::Test {
 protected:
  static constexpr double start = 1e5, slope = 1.2, lambda = 0.1, kappa = 0.02;

  Triaxial() {
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      for (int i = 0; i < 3; ++i)
        sample_.row[stress + i][lane] = -static_cast<float>(start / material_.rho);
      sample_.row[hardness][lane] = start;
      sample_.row[specific_volume][lane] = 2;
      sample_.row[volume_ratio][lane] = 1;
    }
  }

  [[nodiscard]] Cluster strained(double axial, double radial) const {
    Cluster sample = sample_;
    Gradient gradient{};
    for (const int k : {0, 4, 8})
      std::fill_n(gradient.row[k], lanes,
                  static_cast<float>((k == 8 ? axial : radial) / sample.row[volume_ratio][0]));
    const Step step{law_of(material_), 1, {}, 0, 0, 0, 0};
    best_kernels().update_stress(sample, gradient, step);
    return sample;
  }
  [[nodiscard]] double pressure_along(const Cluster& sample, int axis) const {
    return -sample.row[stress + axis][0] * material_.rho / std::pow(sample.row[volume_ratio][0], 2);
  }
  [[nodiscard]] double p() const {
    return (2 * pressure_along(sample_, 0) + pressure_along(sample_, 2)) / 3;
  }
  [[nodiscard]] double q() const { return pressure_along(sample_, 2) - pressure_along(sample_, 0); }

  // M is 1.2 at 30 degrees, and this E keeps the stiffness between its bounds.
  SoilMaterial material_{.E = 3e7, .mu_s = 1 / std::sqrt(3), .lambda = lambda, .kappa = kappa};
  Cluster sample_{};
};

TEST_F(Triaxial, UndrainedFollowsTheClosedFormToTheCriticalState) {
  constexpr double plastic_share = 1 - kappa / lambda;
  for (int step = 0; step < 40'000; ++step) {
    sample_ = strained(-5e-6, 2.5e-6);
    ASSERT_NEAR(p() / start / std::pow(1 + std::pow(q() / (slope * p()), 2), -plastic_share), 1,
                0.005);
  }
  EXPECT_NEAR(p() / (start * std::pow(2, -plastic_share)), 1, 0.005);
  EXPECT_NEAR(q() / (slope * p()), 1, 0.005);
}

TEST_F(Triaxial, DrainedEndsOnTheCriticalStateLine) {
  constexpr double axial = -4e-5;
  for (int step = 0; step < 30'000; ++step) {
    double low = axial, high = -2 * axial;
    for (int halving = 0; halving < 18; ++halving) {
      const double radial = (low + high) / 2;
      (pressure_along(strained(axial, radial), 0) > start ? low : high) = radial;
    }
    sample_ = strained(axial, low);
  }
  const double end = 3 * start / (3 - slope);
  EXPECT_NEAR(p() / end, 1, 0.005);
  EXPECT_NEAR(q() / (slope * end), 1, 0.005);
  EXPECT_NEAR((sample_.row[specific_volume][0] - 2) /
                  (-lambda * std::log(end / start) - (lambda - kappa) * std::log(2)),
              1, 0.005);
}

}  // namespace
}  // namespace chronofleet::detail::soil
