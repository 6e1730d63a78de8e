#include "analysis/reliability/failure_estimate.hpp"

#include <cmath>
#include <map>
#include <span>

#include "analysis/reliability/tuning.hpp"
#include "analysis/statistics/tuning.hpp"
#include "numerics/resampling.hpp"

namespace chronofleet::detail {

namespace {

using SampledRounds = std::vector<SampledRuns>;

// The runs for which an event holds.
struct Events {
  std::vector<std::size_t> numbers;
  std::vector<Index> rounds;
  // A row for each, with each round's density over that of the inputs.
  Matrix ratios;
};

Events events_of(const ScoredRuns& runs, const SampledRounds& rounds,
                 const std::function<bool(const ScoredRun&)>& holds) {
  Events events;
  for (Index r = 0; const SampledRuns& round : rounds) {
    for (std::size_t number = round.first; number < round.first + round.count; ++number) {
      if (!holds(runs.all[number])) continue;
      events.numbers.push_back(number);
      events.rounds.push_back(r);
    }
    ++r;
  }
  events.ratios.resize(std::ssize(events.numbers), std::ssize(rounds));
  for (Index i = 0; const std::size_t number : events.numbers) {
    for (Index r = 0; const SampledRuns& round : rounds)
      events.ratios(i, r++) = round.density->ratio(runs.all[number].scores);
    ++i;
  }
  return events;
}

// The balance heuristic (Veach and Guibas, 1995): they add up to an estimate of the chance.
Vector pooled_weights(const Events& events, const Vector& counts) {
  return (events.ratios * counts).cwiseInverse();
}

Vector round_shares(const Events& events, const Vector& counts) {
  constexpr double fewest = 8;
  const Vector all = pooled_weights(events, counts);
  Vector shares(counts.size());
  for (Index r = 0; r < counts.size(); ++r) {
    Vector others = counts;
    others[r] = 0;
    Vector weights = Vector::Zero(all.size());
    for (Index i = 0; const Index own : events.rounds) {
      if (own != r) weights[i] = 1 / events.ratios.row(i).dot(others);
      ++i;
    }
    // Rounds that saw little of the failures cannot judge this one.
    if (effective_sample_size(weights) < fewest || weights.sum() < all.sum() / 2) weights = all;
    const double moment =
        weights.dot(events.ratios.col(r).cwiseInverse()) / std::pow(weights.sum(), 2);
    shares[r] = counts[r] / std::max(moment - 1, 0.2);
  }
  return shares / shares.sum();
}

void weigh_events(const Events& events, const SampledRounds& rounds, const Vector& counts,
                  FailureEstimate& estimate) {
  const Vector shares = round_shares(events, counts).cwiseQuotient(counts);
  Vector parts(std::ssize(events.numbers));
  std::vector<ErrorTerm> terms;
  Index next = 0;
  for (Index r = 0; const SampledRuns& round : rounds) {
    for (std::size_t number = round.first; number < round.first + round.count; ++number) {
      terms.push_back({0, static_cast<std::uint64_t>(r)});
      if (next == parts.size() || events.numbers[static_cast<std::size_t>(next)] != number)
        continue;
      terms.back().value = parts[next] = shares[r] / events.ratios(next, r);
      ++next;
    }
    ++r;
  }
  const std::size_t count = terms.size();
  const HalfWidths error = half_widths_of(std::move(terms), count, rounds.size(), false);
  const double value = parts.sum();
  estimate.effective = effective_sample_size(parts);
  // With few failures, it is as a count of them: Poisson's interval is further above than below.
  const double above =
      std::max(error.above, value * interval_tuning.unseen_events / estimate.effective);
  estimate.chance = {value, value * std::exp(-error.below / value), value + above};
}

// Divides by the chance that parameters are accepted, and adds its error.
void allow_for_rejections(const ScoredRuns& runs, const SampledRounds& rounds, const Vector& counts,
                          FailureEstimate& estimate) {
  const auto rejected = [](const ScoredRun& run) {
    return run.state == ScoredRun::State::rejected;
  };
  const Vector out = pooled_weights(events_of(runs, rounds, rejected), counts);
  if (out.size() == 0) return;
  const Vector in = pooled_weights(events_of(runs, rounds, std::not_fn(rejected)), counts);
  const double total = in.sum() + out.sum();
  const double share = estimate.rejected = out.sum() / total;
  const double error =
      2 * std::hypot((1 - share) * out.norm(), share * in.norm()) / total / (1 - share);
  auto& [value, low, high] = estimate.chance;
  if (value > 0) {
    low = value * std::exp(-std::hypot(std::log(value / low), error));
    high = value * std::exp(std::hypot(std::log(high / value), error));
  }
  for (double* end : {&value, &low, &high}) *end /= std::max(1 - share, 1e-9);
}

}  // namespace

// The squared relative error is the sum of the squares of the rows' shares in the chance, less what
// that would be if no row mattered. A run's own square is the runs' error, and is left out.
void allow_for_rows(const SampledRows& rows, FailureEstimate& estimate) {
  auto& [value, low, high] = estimate.chance;
  if (!(value > 0)) return;
  const Vector shares = estimate.failures.weights / estimate.failures.weights.sum();
  std::map<std::uint64_t, double> by_row;
  for (Index i = 0; i < shares.size(); ++i)
    by_row[rows.key_of(estimate.failures.scores.col(i))] += shares[i];
  double squares = -shares.squaredNorm() - 1 / rows.effective;
  for (const auto& [key, share] : by_row) squares += share * share;
  const double error = estimate.precision_of_rows = 2 * std::sqrt(std::max(squares, 0.0));
  // Lower than the logarithm's own, as Poisson's interval is for a count of a few.
  low = value * std::exp(-std::hypot(std::log(value / low), error * (1 + error / 2)));
  high = std::min(value * std::exp(std::hypot(std::log(high / value), error)), 1.0);
}

FailureEstimate estimate_failure(const ScoredRuns& runs, const SampledRounds& rounds,
                                 const std::function<bool(const ScoredRun&)>& fails) {
  FailureEstimate estimate;
  if (rounds.empty()) return estimate;
  Vector counts(std::ssize(rounds));
  double plain = 0;
  std::size_t accepted = 0;
  for (Index r = 0; const auto& [density, first, count] : rounds) {
    counts[r++] = static_cast<double>(count);
    plain += static_cast<double>(count) * density->plain_share();
    for (const ScoredRun& run : std::span(runs.all).subspan(first, count))
      accepted += run.state != ScoredRun::State::rejected ? 1 : 0;
  }
  if (accepted == 0) return {.rejected = 1};
  const Events events = events_of(runs, rounds, fails);
  estimate.numbers = events.numbers;
  estimate.failures = {Matrix(runs.all.front().scores.size(), std::ssize(events.numbers)),
                       pooled_weights(events, counts)};
  for (Index i = 0; const std::size_t number : events.numbers)
    estimate.failures.scores.col(i++) = runs.all[number].scores;
  if (plain == counts.sum()) {
    estimate.effective = static_cast<double>(events.numbers.size());
    estimate.rejected = 1 - static_cast<double>(accepted) / plain;
    const double value = estimate.effective / static_cast<double>(accepted);
    const HalfWidths error = clopper_pearson(events.numbers.size(), accepted);
    estimate.chance = {value, value - error.below, value + error.above};
    return estimate;
  }
  if (events.numbers.empty()) {
    estimate.chance.high = interval_tuning.unseen_events / plain;
  } else {
    weigh_events(events, rounds, counts, estimate);
    // So few may not be the failures that matter, and only the plain draws bound the others.
    if (estimate.effective < reliability_tuning.least_to_bound)
      estimate.chance.high += interval_tuning.unseen_events / plain;
  }
  allow_for_rejections(runs, rounds, counts, estimate);
  auto& [value, low, high] = estimate.chance;
  for (double* end : {&value, &low, &high}) *end = std::min(*end, 1.0);
  return estimate;
}

}  // namespace chronofleet::detail
