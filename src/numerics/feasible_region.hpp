#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "core/domain.hpp"
#include "numerics/linear.hpp"

namespace chronofleet::detail {

/// Finds points within a domain's constraints where chance would not: ordered values, shares of a
/// whole and other equalities. Any result may still break them, if nothing better was found.
class FeasibleRegion {
 public:
  /// `domain` must outlive it.
  explicit FeasibleRegion(const Domain& domain);

  /// The point snapped and, if that breaks a constraint, moved as little as will meet them all.
  [[nodiscard]] Point nearest(const Point& point) const;
  /// The same, with discrete axes taken as continuous.
  [[nodiscard]] Point project(const Point& point) const;
  /// The first of so many snapped points that `accept` takes. They are spread over the region much
  /// as the parameters' distributions are.
  [[nodiscard]] std::optional<Point> draw(Random& random, int count,
                                          const std::function<bool(const Point&)>& accept) const;

  /// The axes that follow from the others: one for each independent equality.
  [[nodiscard]] const std::vector<std::size_t>& dependent_axes() const { return dependent_; }
  /// The point snapped, with those axes set to meet the constraints.
  [[nodiscard]] Point completed(const Point& point) const;
  /// A row and a column for each axis: how a dependent one moves with another, near this point.
  [[nodiscard]] Matrix dependence(const Point& point) const;

 private:
  class Projection;

  const Domain* domain_;
  // For each constraint, the ordered axes that it reads: each one's place among its names, and
  // among the axes.
  std::vector<std::vector<std::pair<std::size_t, std::size_t>>> reads_;
  std::vector<std::size_t> dependent_;
};

/// The density of the parameters' distributions in coordinates, inside the bounds.
[[nodiscard]] double log_prior(const Domain& domain, const Point& point);

}  // namespace chronofleet::detail
