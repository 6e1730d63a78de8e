#pragma once

#include "analysis/surrogates/regression.hpp"

// What `fit_regression` and `read_regression` choose among. Each fit is given values that vary, in
// a random order, so that the first rows or every fifth one are a fair sample.

namespace chronofleet::detail {

[[nodiscard]] Fit fit_kriging(const Domain& domain, const Matrix& points, const Vector& values,
                              const FitOptions& options);
[[nodiscard]] Fit fit_chaos(const Domain& domain, const Matrix& points, const Vector& values,
                            const FitOptions& options);
[[nodiscard]] Fit fit_network(const Domain& domain, const Matrix& points, const Vector& values,
                              const FitOptions& options);

[[nodiscard]] std::shared_ptr<const Regression> read_kriging(const Domain& domain,
                                                             const Table& table);
[[nodiscard]] std::shared_ptr<const Regression> read_chaos(const Domain& domain,
                                                           const Table& table);
[[nodiscard]] std::shared_ptr<const Regression> read_network(const Domain& domain,
                                                             const Table& table);

}  // namespace chronofleet::detail
