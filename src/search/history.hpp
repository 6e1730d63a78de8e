#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <unordered_set>
#include <utility>
#include <vector>

#include "numerics/feasible_region.hpp"

namespace chronofleet::detail {

/// Indices into `History::samples`.
using Numbers = std::vector<std::size_t>;

/// A trial as a searcher sees it.
struct Sample {
  enum class State : std::uint8_t { pending, usable, failed, pruned };

  Point point{};
  /// What the searcher wrote when it proposed the trial.
  Table note{};
  State state = State::pending;
  /// Lower is better. For a pruned sample, its last report.
  double objective = 0;
  /// For a fit: output less target, divided by their standard deviations where those are known.
  std::vector<double> residuals{};
  /// One for each limit on outputs, which is met when this is at most 0.
  std::vector<double> margins{};
  /// What the trial reported as it ran: a step, and the objective at that step. Steps ascend.
  std::vector<std::pair<double, double>> curve{};
  /// In place of `objective`, where there are several. Lower is better in each.
  std::vector<double> objectives{};

  [[nodiscard]] bool usable() const { return state == State::usable; }
  [[nodiscard]] bool meets_limits() const {
    return std::ranges::all_of(margins, [](double margin) { return margin <= 0; });
  }
  /// The first report at or after this step, if the trial got so far.
  [[nodiscard]] std::optional<double> report_at(double step) const;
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
  explicit History(const Domain& domain) : domain_(domain), region_(domain) {}

  /// The next trial has started.
  void add(Point point, Table note);
  /// Replaces any reports at or after this step, which an earlier attempt made. NaN counts as the
  /// worst of values.
  void report(std::size_t number, double step, double value);
  /// Call it before `complete`.
  void set_margins(std::size_t number, std::vector<double> margins);
  void complete(std::size_t number, double objective, std::vector<double> residuals = {});
  void complete_with_several(std::size_t number, std::vector<double> objectives);
  /// A usable sample may be completed again, given other margins, or failed; then call this.
  void find_best();
  void fail(std::size_t number);
  void prune(std::size_t number);

  /// As if the samples before `first` had never been.
  [[nodiscard]] History from(std::size_t first) const;

  [[nodiscard]] const Domain& domain() const { return domain_; }
  [[nodiscard]] const FeasibleRegion& region() const { return region_; }
  [[nodiscard]] const std::vector<Sample>& samples() const { return samples_; }
  [[nodiscard]] const Sample& operator[](std::size_t number) const { return samples_[number]; }
  /// Those of `numbers` that are in this state.
  [[nodiscard]] Numbers in_state(Sample::State state, std::span<const std::size_t> numbers) const;
  [[nodiscard]] Numbers usable(std::span<const std::size_t> numbers) const {
    return in_state(Sample::State::usable, numbers);
  }
  [[nodiscard]] std::vector<Point> points(std::span<const std::size_t> numbers) const;
  /// Of the usable samples that meet every limit, the one with the least objective; the earliest of
  /// equals.
  [[nodiscard]] std::optional<std::size_t> best() const { return best_; }
  /// With several objectives: of the usable samples that meet every limit, those that no other
  /// dominates, in order.
  [[nodiscard]] const Numbers& front() const { return front_; }
  /// For a point from `Domain::point`.
  [[nodiscard]] bool has_tried(const Point& point) const { return visited_.contains(point); }
  /// True if a snapped point meets the constraints and has not been tried.
  [[nodiscard]] bool admits(const Point& point) const;

 private:
  const Domain& domain_;
  FeasibleRegion region_;
  std::vector<Sample> samples_;
  Visited visited_;
  std::optional<std::size_t> best_;
  Numbers front_;
};

/// True if `a` is nowhere above `b`, and somewhere below it.
[[nodiscard]] bool dominates(const std::vector<double>& a, const std::vector<double>& b);

/// A random snapped point that `accept` takes. Empty if a finite space has none left, or if long
/// trying finds none in another.
[[nodiscard]] std::optional<Point> draw_point(const Domain& domain, Random& random,
                                              const std::function<bool(const Point&)>& accept);

/// A random point that the history admits.
[[nodiscard]] std::optional<Point> draw_point(const History& history, Random& random);

}  // namespace chronofleet::detail
