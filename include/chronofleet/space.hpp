#pragma once

#include <chronofleet/value.hpp>
#include <cstdint>
#include <optional>
#include <utility>

namespace chronofleet {

/// The values that a parameter may take. Make one with the functions below.
struct Distribution {
  enum class Kind : std::uint8_t {
    fixed,
    uniform,
    loguniform,
    normal,
    lognormal,
    randint,
    choice,
    grid,
    spline,
    piecewise
  };

  Kind kind = Kind::fixed;
  /// As a study file lists them: two bounds, a mean and a deviation, the choices, or one value.
  List arguments{};
  /// Values are the lower bound plus a multiple of this; with no bounds, a multiple of it.
  std::optional<double> step{};
  /// For a profile: how many values shape it, and the seconds that it spans.
  std::optional<std::int64_t> knots{};
  std::optional<double> duration{};
};

using Space = Named<Distribution>;

inline Distribution fixed(Value value) { return {Distribution::Kind::fixed, {std::move(value)}}; }
inline Distribution uniform(double low, double high, std::optional<double> step = {}) {
  return {Distribution::Kind::uniform, {low, high}, step};
}
inline Distribution loguniform(double low, double high, std::optional<double> step = {}) {
  return {Distribution::Kind::loguniform, {low, high}, step};
}
inline Distribution normal(double mean, double sd, std::optional<double> step = {}) {
  return {Distribution::Kind::normal, {mean, sd}, step};
}
/// `mean` and `sd` are those of the natural logarithm.
inline Distribution lognormal(double mean, double sd, std::optional<double> step = {}) {
  return {Distribution::Kind::lognormal, {mean, sd}, step};
}
/// Whole numbers; `high` is excluded.
inline Distribution randint(std::int64_t low, std::int64_t high, std::optional<double> step = {}) {
  return {Distribution::Kind::randint, {low, high}, step};
}
/// Alternatives in no order.
inline Distribution choice(List values) { return {Distribution::Kind::choice, std::move(values)}; }
/// Levels. If they are all numbers, a search treats them as ordered.
inline Distribution grid(List values) { return {Distribution::Kind::grid, std::move(values)}; }

/// A function of time from 0 to `duration`: a smooth curve through `knots` values in [low, high].
inline Distribution spline(double low, double high, std::int64_t knots, double duration) {
  return {Distribution::Kind::spline, {low, high}, {}, knots, duration};
}
/// The same, but it holds each value for an equal share of the time.
inline Distribution piecewise(double low, double high, std::int64_t knots, double duration) {
  return {Distribution::Kind::piecewise, {low, high}, {}, knots, duration};
}

}  // namespace chronofleet
