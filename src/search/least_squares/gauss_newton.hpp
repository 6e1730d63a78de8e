#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "search/searcher.hpp"

namespace chronofleet::detail {

/// How a fit's residuals are laid out and weighed.
struct ResidualLayout {
  /// How many residuals each output has, in order. Any that follow come from priors.
  std::vector<std::size_t> group_sizes{};
  /// A factor for each residual, such that near these residuals the objective falls as the weighted
  /// sum of squares does. Unset if the factors are all 1.
  std::function<std::vector<double>(const std::vector<double>& residuals)> weights{};
};

/// Derivative-free Gauss-Newton in a trust region (after Cartis and Roberts, 2019), with restarts.
/// Our own parts are the Jacobian by regression (LocalModel), the rescaling of outputs, and the
/// rules that end a descent early. `layout` must outlive the searcher, and be filled in before any
/// sample is usable. The first `starts` samples are the user's guesses, and are descended from at
/// once.
[[nodiscard]] std::unique_ptr<Searcher> gauss_newton(const Domain& domain,
                                                     const ResidualLayout& layout,
                                                     std::uint64_t seed, std::int64_t budget,
                                                     std::size_t starts = 0);

/// Of a history that `gauss_newton` proposed: how many descents have ended,
[[nodiscard]] std::size_t ended_descents(const History& history);
/// and the best sample of each descent and of all, the best first.
[[nodiscard]] Numbers best_of_each_descent(const History& history);

}  // namespace chronofleet::detail
