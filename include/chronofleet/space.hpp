#pragma once

#include <chronofleet/value.hpp>
#include <cmath>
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
    piecewise,
    triangular,
    weibull,
    gumbel,
    gamma,
    beta,
    empirical,
    tabulated
  };

  Kind kind = Kind::fixed;
  /// As a study file lists them: two bounds, a mean and a deviation, the choices, or one value.
  List arguments{};
  /// Values are the lower bound plus a multiple of this; with no bounds, a multiple of it.
  std::optional<double> step{};
  /// For a profile: how many values shape it, and the seconds that it spans.
  std::optional<std::int64_t> knots{};
  std::optional<double> duration{};
  /// The least and the greatest value, which truncate it. Null leaves a side open.
  std::optional<List> bounds{};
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
inline Distribution triangular(double low, double mode, double high) {
  return {Distribution::Kind::triangular, {low, mode, high}};
}
inline Distribution weibull(double shape, double scale) {
  return {Distribution::Kind::weibull, {shape, scale}};
}
/// Of the largest of many values.
inline Distribution gumbel(double location, double scale) {
  return {Distribution::Kind::gumbel, {location, scale}};
}
inline Distribution gamma(double shape, double scale) {
  return {Distribution::Kind::gamma, {shape, scale}};
}
inline Distribution beta(double a, double b, double low, double high) {
  return {Distribution::Kind::beta, {a, b, low, high}};
}
/// Each of these measurements, equally often.
inline Distribution empirical(List values) {
  return {Distribution::Kind::empirical, std::move(values)};
}
/// Any distribution, with only its values from `low` to `high`. Either may be infinite.
inline Distribution truncated(Distribution distribution, double low, double high) {
  distribution.bounds = {low == -HUGE_VAL ? Value() : low, high == HUGE_VAL ? Value() : high};
  return distribution;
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
