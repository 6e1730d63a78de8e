#include "numerics/resampling.hpp"

#include <cmath>

namespace chronofleet::detail {

Vector from_logarithms(const Vector& log_weights) {
  const double peak = log_weights.size() > 0 ? log_weights.maxCoeff() : -HUGE_VAL;
  return log_weights.unaryExpr(
      [peak](double x) { return x - peak > -100 ? std::exp(x - peak) : 0; });
}

std::vector<Index> resample(const Vector& weights, Index count, Random& random) {
  const double spacing = weights.sum() / static_cast<double>(count);
  std::vector<Index> chosen;
  double to_next = spacing * random.uniform();
  for (Index i = 0; i < weights.size(); ++i) {
    to_next -= weights[i];
    while (to_next < 0 && std::ssize(chosen) < count) {
      chosen.push_back(i);
      to_next += spacing;
    }
  }
  chosen.resize(static_cast<std::size_t>(count),
                chosen.back());  // Rounding may leave it one short.
  return chosen;
}

}  // namespace chronofleet::detail
