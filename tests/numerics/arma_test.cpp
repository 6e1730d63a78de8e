#include "numerics/arma.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace chronofleet::detail {
namespace {

Matrix correlations_of(const Arma& noise, Index size) {
  const Vector by_lag = noise.autocorrelations(size);
  return Matrix::NullaryExpr(size, size, [&](Index i, Index j) { return by_lag[std::abs(i - j)]; });
}

TEST(Arma, FirstOrderNoiseDecaysGeometrically) {
  const Vector by_lag = Arma({0.9}, 0).autocorrelations(30);
  for (Index lag = 0; lag < 30; ++lag) EXPECT_NEAR(by_lag[lag], std::pow(0.9, lag), 1e-12);
}

TEST(Arma, WhiteningAndSumsAgreeWithTheDenseMatrix) {
  for (const Arma& noise : {Arma({0.8, -0.5, 0.2}, 0), Arma({0.97, -0.3}, 0.9)}) {
    Random random(1, 0);
    const Vector series = Vector::NullaryExpr(40, [&] { return random.normal(); });
    Matrix factor = correlations_of(noise, 40);
    EXPECT_NEAR(noise.covariance_of(series)(0, 0), series.dot(factor * series), 1e-9);
    ASSERT_TRUE(factorise(factor));
    EXPECT_NEAR(noise.whiten(series).squaredNorm(), whiten(factor, series).squaredNorm(), 1e-7);
  }
}

TEST(Arma, FindsASlowDriftBeneathWhiteNoise) {
  Random random(2, 0);
  const Vector series = Arma().draw(20'000, random) + 0.3 * Arma({0.99}, 0).draw(20'000, random);
  // The variance of the sum, over that of white noise: (1 + 0.09 * 199) / 1.09.
  const double inflation =
      Arma::fit(series, false).covariance_of(Vector::Ones(20'000))(0, 0) / 20'000;
  EXPECT_NEAR(inflation, 17.3, 7);
  EXPECT_TRUE(Arma::fit(Arma().draw(2000, random), false).white());
}

}  // namespace
}  // namespace chronofleet::detail
