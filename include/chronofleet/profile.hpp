#pragma once

// A parameter that is a function of time. It is header-only, as model.hpp is.

#include <algorithm>
#include <chronofleet/error.hpp>
#include <chronofleet/value.hpp>
#include <cmath>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace chronofleet {

/// Evaluates the value of a `spline` or `piecewise` parameter, which is a table such as
/// `{"profile": "spline", "times": [0, 1, 2], "values": [0, 5, -5]}`:
///
///     const Profile force(config.at("force"));
///     force(0.3);
///
/// A piecewise profile holds each value from its time on. A spline is the cubic of Fritsch and
/// Butland (1984), known as PCHIP: it passes through the values, has a continuous slope, and stays
/// between each two of them. Both hold their first value earlier, and their last later.
class Profile {
 public:
  /// From such a table, or from a number, which is held for all time. Throws InputError.
  explicit Profile(const Value& value) {
    if (value.is_number()) {
      times_ = {0};
      values_ = {value.number()};
      return;
    }
    if (!describes(value)) {
      throw InputError(
          "a profile is a number, or a table of `profile` (\"spline\" or \"piecewise\"), `times` "
          "and `values`. Give one of those.");
    }
    smooth_ = value.table().at("profile").text() == "spline";
    times_ = numbers(value.table(), "times");
    values_ = numbers(value.table(), "values");
    if (times_.size() != values_.size()) {
      throw InputError("the profile has " + std::to_string(times_.size()) + " times and " +
                       std::to_string(values_.size()) + " values. Give a value for each time.");
    }
    if (std::ranges::adjacent_find(times_, std::greater_equal()) != times_.end())
      throw InputError("each of a profile's times must be later than the one before. Sort them.");
  }

  /// Whether the value is a table with a profile's three keys.
  [[nodiscard]] static bool describes(const Value& value) {
    if (!value.is_table()) return false;
    const Table& table = value.table();
    const Value* kind = table.find("profile");
    return kind != nullptr && (*kind == "spline" || *kind == "piecewise") && table.size() == 3 &&
           table.contains("times") && table.contains("values");
  }

  [[nodiscard]] double operator()(double time) const {
    if (std::isnan(time)) return time;
    if (time <= times_.front()) return values_.front();
    const auto i =
        static_cast<std::size_t>(std::ranges::upper_bound(times_, time) - times_.begin()) - 1;
    if (!smooth_ || i + 1 == times_.size()) return values_[i];
    const double part = (time - times_[i]) / width(i);
    const double bend = (1 - part) * (slope(i) - secant(i)) - part * (slope(i + 1) - secant(i));
    const double cubic = values_[i] + width(i) * part * (secant(i) + (1 - part) * bend);
    // Against rounding alone.
    const auto [low, high] = std::minmax(values_[i], values_[i + 1]);
    return std::clamp(cubic, low, high);
  }

  [[nodiscard]] const std::vector<double>& times() const { return times_; }
  [[nodiscard]] const std::vector<double>& values() const { return values_; }

  /// The table. As a parameter's default, `Profile(0.0).value()` declares that it takes profiles.
  [[nodiscard]] Value value() const {
    return Table{{"profile", smooth_ ? "spline" : "piecewise"},
                 {"times", List(times_.begin(), times_.end())},
                 {"values", List(values_.begin(), values_.end())}};
  }

 private:
  static std::vector<double> numbers(const Table& table, const std::string& key) {
    const Value& given = table.at(key);
    const auto finite = [](const Value& v) { return v.is_number() && std::isfinite(v.number()); };
    if (!given.is_list() || given.list().empty() || !std::ranges::all_of(given.list(), finite))
      throw InputError("a profile's " + key + " must be a list of finite numbers. Correct them.");
    std::vector<double> found(given.list().size());
    std::ranges::transform(given.list(), found.begin(), &Value::number);
    return found;
  }

  // Of the interval that starts at knot i.
  [[nodiscard]] double width(std::size_t i) const { return times_[i + 1] - times_[i]; }
  [[nodiscard]] double secant(std::size_t i) const {
    return (values_[i + 1] - values_[i]) / width(i);
  }

  [[nodiscard]] double slope(std::size_t knot) const {
    const std::size_t last = times_.size() - 1;
    if (last == 1) return secant(0);
    if (knot == 0) return end_slope(0, 1);
    if (knot == last) return end_slope(last - 1, last - 2);
    const double before = secant(knot - 1);
    const double after = secant(knot);
    if (before * after <= 0) return 0;
    const double share = (1 + width(knot) / (width(knot - 1) + width(knot))) / 3;
    return 1 / (share / before + (1 - share) / after);
  }

  // That of the parabola through three knots, limited so that the cubic cannot overshoot.
  [[nodiscard]] double end_slope(std::size_t outer, std::size_t inner) const {
    const double own = secant(outer);
    const double share = width(outer) / (width(outer) + width(inner));
    return std::clamp(own + share * (own - secant(inner)), std::min(0.0, 3 * own),
                      std::max(0.0, 3 * own));
  }

  bool smooth_ = false;
  std::vector<double> times_;
  std::vector<double> values_;
};

}  // namespace chronofleet
