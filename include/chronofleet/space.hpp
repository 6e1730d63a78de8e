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
    grid
  };

  Kind kind = Kind::fixed;
  /// As a study file lists them: two bounds, a mean and a deviation, the choices, or one value.
  List arguments{};
  /// Values are the lower bound plus a multiple of this; with no bounds, a multiple of it.
  std::optional<double> step{};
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

}  // namespace chronofleet
