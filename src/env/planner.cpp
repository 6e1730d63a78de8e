#include "env/planner.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "core/random.hpp"

namespace chronofleet::detail {
namespace {

constexpr std::size_t samples_for_an_elite = 6;
// Deviations run from `noise` down to this share of it: large changes find a manoeuvre and small
// ones hold a balance, and no one size does both.
constexpr double finest = 0.05;

}  // namespace

Planner::Planner(const PlannerOptions& options, std::size_t width)
    : options_(options),
      width_(width),
      mean_(options.horizon * width),
      best_(mean_),
      plans_(options.samples * mean_.size()) {
  options_.knots = std::min(options.knots, options.horizon);
}

const std::vector<double>& Planner::ask() {
  Random random(options_.seed, rounds_++);
  auto out = std::ranges::copy(best_, plans_.begin()).out;
  out = std::ranges::copy(mean_, out).out;
  const double knots_a_step = static_cast<double>(options_.knots - 1) /
                              static_cast<double>(std::max<std::size_t>(options_.horizon - 1, 1));
  // With a spare knot for the last step to read.
  std::vector<double> knots((options_.knots + 1) * width_);
  for (std::size_t sample = 2; sample < options_.samples; ++sample) {
    const double rank = static_cast<double>(sample - 2) / static_cast<double>(options_.samples - 2);
    const double deviation = options_.noise * std::pow(finest, rank);
    for (double& knot : knots) knot = deviation * random.normal();
    for (std::size_t i = 0; i < mean_.size(); ++i) {
      const std::size_t step = i / width_;
      const double place = static_cast<double>(step) * knots_a_step;
      const std::size_t before = static_cast<std::size_t>(place) * width_ + i % width_;
      const double change =
          std::lerp(knots[before], knots[before + width_], place - std::floor(place));
      *out++ = std::clamp(mean_[i] + change, -1.0, 1.0);
    }
  }
  return plans_;
}

void Planner::tell(std::span<const double> returns) {
  std::vector<std::size_t> elite(options_.samples);
  std::iota(elite.begin(), elite.end(), 0);
  std::erase_if(elite, [returns](std::size_t i) { return !std::isfinite(returns[i]); });
  if (elite.empty()) {
    throw std::runtime_error(
        "no rollout had a finite reward. Check `reward`; if the physics diverged, use more "
        "substeps or less noise.");
  }
  std::ranges::stable_sort(elite, std::greater(), [returns](std::size_t i) { return returns[i]; });
  elite.resize(std::clamp<std::size_t>(options_.samples / samples_for_an_elite, 1, elite.size()));

  const auto plan = [&](std::size_t rank) {
    return std::span(plans_).subspan(elite[rank] * mean_.size(), mean_.size());
  };
  std::ranges::copy(plan(0), best_.begin());
  // Weights by rank, so that the reward's scale does not matter.
  double total = 0;
  for (std::size_t rank = 0; rank < elite.size(); ++rank) {
    const double weight =
        std::log((static_cast<double>(elite.size()) + 0.5) / static_cast<double>(rank + 1));
    total += weight;
    for (std::size_t i = 0; i < mean_.size(); ++i)
      mean_[i] = std::lerp(mean_[i], plan(rank)[i], weight / total);
  }
}

std::vector<double> Planner::act() {
  const auto width = static_cast<std::ptrdiff_t>(width_);
  std::vector<double> action(best_.begin(), best_.begin() + width);
  // The last action stays, and so is repeated.
  for (std::vector<double>* plan : {&mean_, &best_})
    std::copy(plan->begin() + width, plan->end(), plan->begin());
  return action;
}

}  // namespace chronofleet::detail
