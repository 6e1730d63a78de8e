#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <unordered_set>
#include <vector>

#include "core/domain.hpp"
#include "core/random.hpp"

namespace chronofleet::detail {

/// A trial as a searcher sees it.
struct Sample {
  enum class State : std::uint8_t { pending, usable, failed };

  Point point{};
  /// What the searcher wrote when it proposed the trial.
  Table note{};
  State state = State::pending;
  /// Lower is better.
  double objective = 0;
  /// For a fit: the misses, divided by their standard deviations where those are known.
  std::vector<double> residuals{};

  [[nodiscard]] bool usable() const { return state == State::usable; }
};

/// The points that have been tried. They must come from `Domain::snap` or `Domain::point`.
class Visited {
 public:
  void insert(const Point& point);
  [[nodiscard]] bool contains(const Point& point) const;

 private:
  std::unordered_set<std::uint64_t> hashes_;
};

/// Every trial of a study so far, indexed by its number.
class History {
 public:
  explicit History(const Domain& domain) : domain_(domain) {}

  /// The next trial has started.
  void add(Point point, Table note);
  void complete(std::size_t number, double objective, std::vector<double> residuals = {});
  void fail(std::size_t number);

  [[nodiscard]] const Domain& domain() const { return domain_; }
  [[nodiscard]] const std::vector<Sample>& samples() const { return samples_; }
  /// The usable sample with the least objective; the earliest of equals.
  [[nodiscard]] std::optional<std::size_t> best() const { return best_; }
  /// True if a snapped point meets the constraints and has not been tried.
  [[nodiscard]] bool admits(const Point& point) const;

 private:
  const Domain& domain_;
  std::vector<Sample> samples_;
  Visited visited_;
  std::optional<std::size_t> best_;
};

/// A random snapped point that `accept` takes. Empty if a finite space has none left, or if long
/// trying finds none in another.
[[nodiscard]] std::optional<Point> draw_point(const Domain& domain, Random& random,
                                              const std::function<bool(const Point&)>& accept);

}  // namespace chronofleet::detail
