#include "search/design.hpp"

#include <algorithm>
#include <bit>
#include <memory>

#include "core/random.hpp"
#include "numerics/sobol.hpp"

namespace chronofleet::detail {
namespace {

// A random permutation of [0, size) that needs no memory: a Feistel network over the next power
// of four, applied until the result is in range.
std::uint64_t permute(std::uint64_t index, std::uint64_t size, std::uint64_t key) {
  const auto half = std::max(2U, (static_cast<unsigned>(std::bit_width(size)) + 1) / 2);
  const std::uint64_t mask = (std::uint64_t{1} << half) - 1;
  do {
    for (std::uint64_t round = 0; round < 8; ++round) {
      const std::uint64_t low = index & mask;
      index = low << half | ((index >> half ^ mix(key + (low << 3U) + round)) & mask);
    }
  } while (index >= size);
  return index;
}

double level_coordinate(const Axis& axis, std::int64_t index, std::int64_t count) {
  const auto i = static_cast<double>(index);
  const auto n = static_cast<double>(count);
  if (!axis.bounded()) return axis.quantile((i + 0.5) / n);
  if (count == axis.count()) return axis.coordinate(axis.level(index));
  if (count == 1) return 0.5;
  const double first = axis.snap(0);
  return first + (axis.snap(1) - first) * i / (n - 1);
}

}  // namespace

PointSequence latin_hypercube(const Domain& domain, std::uint64_t seed,
                              std::vector<std::int64_t> block_ends) {
  return [&domain, seed, ends = std::move(block_ends)](std::int64_t number) {
    const auto end = std::ranges::upper_bound(ends, number);
    const std::int64_t start = end == ends.begin() ? 0 : end[-1];
    const auto size = static_cast<std::uint64_t>(*end - start);
    Random keys(seed, -2 - start);
    Random jitter(mix(seed), number);
    Point point(domain.dimensions());
    for (double& x : point) {
      const auto stratum = permute(static_cast<std::uint64_t>(number - start), size, keys.bits());
      x = (static_cast<double>(stratum) + jitter.uniform()) / static_cast<double>(size);
    }
    return domain.snap(domain.quantiles(std::move(point)));
  };
}

PointSequence sobol_design(const Domain& domain, std::uint64_t seed) {
  return [&domain, sobol = std::make_shared<Sobol>(domain.dimensions(), seed)](
             std::int64_t number) { return domain.snap(domain.quantiles(sobol->point(number))); };
}

Factorial::Factorial(const Domain& domain, const std::vector<std::int64_t>& counts) {
  for (const Axis& axis : domain.axes()) {
    const std::int64_t wanted = counts.at(levels_.size());
    const std::int64_t count =
        axis.count() > 0 && (wanted == 0 || wanted > axis.count()) ? axis.count() : wanted;
    std::vector<double>& levels = levels_.emplace_back();
    for (std::int64_t i = 0; i < count; ++i)
      levels.push_back(axis.snap(level_coordinate(axis, i, count)));
    // Two levels may round to one step.
    levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
    size_ *= std::ssize(levels);
  }
}

Point Factorial::operator()(std::int64_t number) const {
  Point point(levels_.size());
  for (std::size_t i = levels_.size(); i-- > 0;) {
    point[i] = levels_[i][static_cast<std::size_t>(number % std::ssize(levels_[i]))];
    number /= std::ssize(levels_[i]);
  }
  return point;
}

}  // namespace chronofleet::detail
