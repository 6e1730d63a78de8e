#include "analysis/fit/target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/names.hpp"
#include "numerics/quantile.hpp"
#include "numerics/time_series.hpp"

namespace chronofleet::detail {
namespace {

// A loop that logs after its step has no row at the start, and one that logs before it has none at
// the end.
void check_span(const Target& target, const Series& places, std::pair<double, double> shifts) {
  const double span = places.back() - places.front();
  const double first_step = span > 0 ? places[1] - places[0] : 0;
  const double last_step = span > 0 ? std::min(places.back() - places.rbegin()[1], span / 50) : 0;
  const double low = places.front() + std::min(shifts.first, 0.0) - 1.01 * first_step;
  const double high = places.back() + std::max(shifts.second, 0.0) + 1.01 * last_step;
  for (const double place : target.abscissas) {
    if (place >= low - 1e-6 * span && place <= high + 1e-6 * span) continue;
    throw Mismatch(fmt::format(
        "'{0}' was measured at {1} {2:g}, but the model's {1} runs from {3:g} to {4:g}. Simulate "
        "that span too, or fit a 'window' of the data{5}.",
        target.name, is_time_name(target.along) ? "time" : target.along, place, places.front(),
        places.back(), is_time_name(target.along) ? "; times are in seconds" : ""));
  }
}

Interpolant history_of(const Target& target, const Series& places, const Series& values) {
  if (places.size() != values.size() || places.empty()) {
    throw Mismatch(
        fmt::format("output '{}' has {} values and output '{}' has {}. Return one for each.",
                    target.name, values.size(), target.along, places.size()));
  }
  if (!std::ranges::is_sorted(places) &&
      (is_time_name(target.along) || !std::ranges::is_sorted(places, std::greater()))) {
    throw Mismatch(fmt::format(
        "output '{}' goes backwards, so nothing can be interpolated on it. Return it in order; for "
        "a loop, fit along time, or each branch as an experiment.",
        target.along));
  }
  return {places, values};
}

Vector by_position(const Target& target, const Series& array) {
  const bool spread = target.spread_length > 0 && array.size() == target.spread_length;
  if (array.size() != target.length && !spread) {
    throw Mismatch(fmt::format(
        "output '{}' has {} values, but its target has {}. Make them equal, or give both the model "
        "and the data a 'time', or another abscissa that 'along' names.",
        target.name, array.size(), target.length));
  }
  return as_vector(array)(spread ? target.spread_positions : target.positions);
}

}  // namespace

std::string Target::describe(Index row) const {
  const auto i = static_cast<std::size_t>(row);
  return file.empty() ? fmt::format("{}[{}] = {:g}", label(), positions[i], values[i])
                      : fmt::format("{}:{} ({} = {:g})", file, lines[i], name, values[i]);
}

Vector Target::precisions(const TargetRows& rows) const {
  if (sigmas.empty()) return Vector::Ones(std::ssize(rows));
  return as_vector(sigmas)(rows).cwiseInverse();
}

TargetRows Target::rows_without(const TargetRows& left_out) const {
  TargetRows rows;
  rows.reserve(values.size());
  auto next = left_out.begin();
  for (Index i = 0; i < size(); ++i) {
    if (next != left_out.end() && *next == i) {
      ++next;
    } else {
      rows.push_back(i);
    }
  }
  return rows;
}

double magnitude_of(const std::vector<double>& values) {
  const Vector sizes = as_vector(values).cwiseAbs();
  const double usual = order_statistic(sizes, (sizes.size() - 1) * 4 / 5);
  return usual > 0 ? usual : sizes.maxCoeff() > 0 ? sizes.maxCoeff() : 1;
}

Predictor::Predictor(const Target& target, const Outputs& outputs, std::pair<double, double> shifts)
    : target_(target) {
  const Output* output = outputs.find(target.name);
  if (output == nullptr) {
    throw Mismatch(fmt::format("the model did not return '{}'. {}", target.name,
                               suggest(target.name, outputs.names())));
  }
  if (const auto* number = std::get_if<double>(output)) {
    if (target.abscissas.size() > 1) {
      throw Mismatch(
          fmt::format("output '{}' is one number, but its target is a time history. Name an array "
                      "among the outputs, or remove the times if these are repeated measurements.",
                      target.name));
    }
    values_ = Vector::Constant(target.size(), *number);
    return;
  }
  const auto& array = std::get<Series>(*output);
  const Series* places = target.along.empty() ? nullptr : clock_values(outputs, target.along);
  if (places == nullptr && !target.along.empty())
    throw Mismatch(fmt::format("the model did not return an array '{}'.", target.along));
  // The same abscissas need no order, as those of a loop have none.
  if (places == nullptr || (shifts == std::pair(0.0, 0.0) && *places == target.abscissas &&
                            array.size() == places->size() && array.size() == target.length)) {
    values_ = by_position(target, array);
    return;
  }
  history_ = history_of(target, *places, array);
  check_span(target, history_->places(), shifts);
}

Vector Predictor::at(const TargetRows& rows, double shift) {
  if (!history_) return values_(rows);
  Vector values = as_vector(target_.abscissas)(rows);
  const auto [first, last] = std::minmax(history_->places().front(), history_->places().back());
  for (double& value : values) {
    // Past an end it goes on smoothly, or a fit would take the kink for news of the shift.
    const double place = value - shift, end = std::clamp(place, first, last);
    value = history_->held(end);
    if (shift != 0 && place != end) value = 2 * value - history_->held(2 * end - place);
  }
  return values;
}

TargetRows Predictor::uncovered(double least, double most) const {
  TargetRows rows;
  for (Index i = 0; history_ && i < target_.size(); ++i) {
    const double place = as_vector(target_.abscissas)[i];
    if (!history_->covers(place - least) || !history_->covers(place - most)) rows.push_back(i);
  }
  return rows;
}

double Predictor::step() const {
  if (!history_) return HUGE_VAL;
  const auto mean_step = [](const Series& places) {
    return std::abs(places.back() - places.front()) / static_cast<double>(places.size());
  };
  return std::max(mean_step(history_->places()), mean_step(target_.abscissas));
}

}  // namespace chronofleet::detail
