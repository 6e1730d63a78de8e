#include "analysis/fit/noise.hpp"

#include <gtest/gtest.h>

#include <numbers>

namespace chronofleet::detail {
namespace {

TEST(Noise, AFitOfManySmoothTermsDoesNotShrinkItsOwnErrors) {
  constexpr Index values = 200;
  constexpr Index terms = 20;
  const Matrix design =
      Matrix::NullaryExpr(values, terms,
                          [](Index i, Index j) {
                            return std::cos(std::numbers::pi * (static_cast<double>(i) + 0.5) *
                                            static_cast<double>(j) / values);
                          })
          .colwise()
          .normalized();
  int white = 0;
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    Random random(seed, 7);
    const Vector errors = Arma().draw(values, random);
    const Noise noise =
        estimate_noise({.residuals = errors - design * (design.transpose() * errors),
                        .design = design,
                        .gain = design,
                        .influence = design,
                        .known = true});
    white += noise.correlation.white() ? 1 : 0;
    const Vector variances = noise.variance * noise.correlation.covariance_of(design).diagonal();
    EXPECT_GT(variances.cwiseSqrt().cwiseProduct(noise.widening).mean(), 0.99) << seed;
  }
  EXPECT_GE(white, 47);
}

}  // namespace
}  // namespace chronofleet::detail
