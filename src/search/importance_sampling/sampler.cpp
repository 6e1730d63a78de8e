#include "search/importance_sampling/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/interruption.hpp"
#include "numerics/clustering.hpp"
#include "numerics/resampling.hpp"
#include "search/importance_sampling/proposal.hpp"
#include "search/importance_sampling/ridges.hpp"
#include "search/importance_sampling/secondary_modes.hpp"
#include "search/importance_sampling/tuning.hpp"

namespace chronofleet::detail {
namespace {

// The effective points that it takes to learn a covariance.
double min_covariance_points(const Domain& domain) {
  const auto size = static_cast<double>(domain.dimensions());
  return std::max(4 * size + 8, size * size / 3 + 3 * size);
}

// The shares of `more` then add up to `weight`.
std::vector<Cluster> joined(std::vector<Cluster> clusters, const std::vector<Cluster>& more,
                            double weight) {
  double total = 0;
  for (const Cluster& cluster : more) total += cluster.share;
  for (const Cluster& cluster : more) clusters.emplace_back(cluster).share *= weight / total;
  return clusters;
}

}  // namespace

PosteriorSampler::PosteriorSampler(const SearchSetup& setup, const ResidualLayout& data)
    : domain_(setup.domain),
      data_(data),
      seed_(setup.seed),
      budget_(static_cast<std::size_t>(setup.budget)),
      min_ess_(min_covariance_points(setup.domain)),
      round_size_(std::max(static_cast<std::size_t>(importance_tuning.min_round_size * min_ess_),
                           budget_ / importance_tuning.rounds_in_budget)),
      target_ess_(std::max(
          min_ess_, importance_tuning.target_ess_share * static_cast<double>(round_size_))) {}

std::uint64_t PosteriorSampler::next_seed() const {
  return Random(seed_, std::ssize(rounds_)).bits();
}

std::optional<Proposal> PosteriorSampler::ask() {
  Proposal proposal;
  const std::size_t index = rounds_.empty() ? 0 : points_.size() - rounds_.back().first;
  if (!rounds_.empty() && index < rounds_.back().round.size()) {
    proposal.point = rounds_.back().round.point(index);
  } else {
    if (ended_ < points_.size()) return std::nullopt;
    Round round = plan_round();
    if (round.size() == 0) return std::nullopt;
    proposal = {round.point(0), {{"round", round.note()}}};
  }
  // A discrete value owns a cell of coordinates, and does not tell which of them was drawn.
  if (std::ranges::any_of(domain_.axes(), &Axis::discrete))
    proposal.note.set("at", List(proposal.point.begin(), proposal.point.end()));
  proposal.point = domain_.snap(proposal.point);
  return proposal;
}

void PosteriorSampler::started(const Point& point, const Table& note) {
  if (const Value* round = note.find("round"))
    rounds_.push_back({Round(domain_, round->table(), next_seed()), points_.size()});
  points_.push_back(point);
  if (const Value* exact = note.find("at"))
    std::ranges::transform(exact->list(), points_.back().begin(), &Value::number);
  log_likelihoods_.push_back(std::nan(""));
}

void PosteriorSampler::ended(std::size_t index, double log_likelihood,
                             std::vector<double> residuals) {
  residuals_[index] = std::move(residuals);
  if (residuals_.size() > ResidualSurface::runs_wanted(domain_))
    residuals_.erase(residuals_.begin());
  if (!std::isnan(std::exchange(log_likelihoods_.at(index), log_likelihood))) return;
  ++std::prev(std::ranges::upper_bound(rounds_, index, {}, &StartedRound::first))->ended;
  ++ended_;
}

void PosteriorSampler::sum_new_rounds() {
  const std::size_t known = log_proposed_.size();
  log_proposed_.resize(points_.size(), -HUGE_VAL);
  for (std::size_t r = 0; r < rounds_.size(); ++r) {
    const double log_count = std::log(static_cast<double>(rounds_[r].ended));
    for (std::size_t i = r < summed_rounds_ ? known : 0; i < points_.size(); ++i)
      log_proposed_[i] =
          log_add(log_proposed_[i], log_count + rounds_[r].round.log_density(points_[i]));
  }
  summed_rounds_ = rounds_.size();
}

std::vector<Cluster> PosteriorSampler::choose_clusters(const BridgingLevels& bridge,
                                                       std::size_t level) const {
  Random random(next_seed(), 1);
  std::vector<Cluster> clusters = fit_proposal(
      points_, level == 0 ? with_heavier_tails(points_, bridge.weights(0)) : bridge.weights(level),
      random);
  const std::vector<double> log_targets = log_posteriors();
  if (auto peak = level > 0
                      ? laplace_approximation(points_, log_targets, static_cast<Index>(round_size_))
                      : std::nullopt) {
    peak->share = importance_tuning.laplace_weight;
    clusters.push_back(std::move(*peak));
  } else if (level > 0) {
    const Vector wider = bridge.weights(bridge.first_with(3 * target_ess_));
    for (Cluster& cluster : per_mode_clusters(points_, wider, log_targets, random)) {
      cluster.share *= importance_tuning.per_mode_weight;
      clusters.push_back(std::move(cluster));
    }
  }
  for (Cluster& cluster : secondary_modes(points_, log_targets)) {
    cluster.share *= importance_tuning.secondary_weight;
    clusters.push_back(std::move(cluster));
  }
  // A mode or the end of a ridge that the proposals have lost shows as a few heavy points at a
  // lower level, and so does a level that was skipped. Drawing for that level recovers it.
  if (const std::size_t thin = bridge.most_undersampled(level, target_ess_); thin != level) {
    for (Cluster& cluster : fit_proposal(points_, bridge.weights(thin), random)) {
      cluster.share *= bridge.size(level) > importance_tuning.ample_ess
                           ? importance_tuning.ample_repair_weight
                           : importance_tuning.repair_weight;
      clusters.push_back(std::move(cluster));
    }
  }
  return clusters;
}

// While the weights are too uneven to learn from, a power of them stands for a distribution between
// the proposals so far and the posterior (Koblents and Míguez, 2015).
std::vector<Cluster> PosteriorSampler::clusters_from_peaks(const BridgingLevels& bridge) const {
  const Vector exact = bridge.weights(0);
  for (int steps = 0; steps < importance_tuning.powers; ++steps) {
    const Vector weights = exact.array().pow(std::pow(0.9, steps));
    if (!(effective_sample_size(weights) >= importance_tuning.powered_ess_share * target_ess_))
      continue;
    Random random(next_seed(), 2);
    return joined(fit_proposal(points_, weights, random), peaks_, importance_tuning.peak_weight);
  }
  return peaks_;
}

// Each peak has a surface of its own, from the runs that are nearest to it. Empty if the heaviest
// has none.
std::optional<std::vector<Cluster>> PosteriorSampler::along_ridges(const Mixture& present) const {
  if (peaks_.empty()) return std::nullopt;
  const std::vector<double> heights = log_posteriors();
  std::vector<std::vector<ResidualSurface::Run>> runs(peaks_.size());
  for (const auto& [index, residuals] : residuals_) {
    if (residuals.empty() || !std::isfinite(heights[index])) continue;
    const Matrix point = as_vector(points_[index]);
    const auto peak = std::ranges::max_element(
        peaks_, {}, [&point](const Cluster& cluster) { return log_densities(cluster, point)[0]; });
    runs[static_cast<std::size_t>(peak - peaks_.begin())].push_back(
        {&points_[index], &residuals, heights[index]});
  }
  const Cluster& heaviest = *std::ranges::max_element(peaks_, {}, &Cluster::share);
  std::vector<Cluster> clusters;
  Random random(next_seed(), 3);
  for (std::size_t k = 0; k < peaks_.size(); ++k) {
    const auto best = std::ranges::max_element(runs[k], {}, &ResidualSurface::Run::log_posterior);
    const auto surface =
        runs[k].empty()
            ? std::nullopt
            : ResidualSurface::fit(domain_, runs[k], as_vector(data_.weights(*best->residuals)));
    if (!surface && &peaks_[k] == &heaviest) return std::nullopt;
    if (!surface) continue;
    for (const Cluster& cluster :
         ridge_clusters(domain_, *surface, as_vector(*best->point), present, random))
      clusters.emplace_back(cluster).share *= peaks_[k].share;
  }
  return clusters;
}

bool PosteriorSampler::followed_ridges() const {
  return 2 * std::ranges::count_if(rounds_,
                                   [](const StartedRound& started_round) {
                                     return started_round.round.follows_ridges;
                                   }) >=
         std::ssize(rounds_);
}

Round PosteriorSampler::plan_round() {
  sum_new_rounds();
  const BridgingLevels bridge = levels(log_proposed_);
  const std::size_t level = bridge.first_with(target_ess_);
  const double have = bridge.count() > 0 ? bridge.size(level) : 0;
  // The first round is the one that must meet every mode. Late ones have little left to learn.
  std::size_t size = rounds_.empty() ? 2 * round_size_ : round_size_;
  if (level == 0) size = std::max(size, static_cast<std::size_t>(have / 4));
  if (const std::size_t left = budget_ - spent_ - points_.size(); left < size + size / 2)
    size = left;

  if (rounds_.empty()) {
    if (Round round(domain_, std::nullopt, size, next_seed()); round.size() > 0 || peaks_.empty())
      return round;
  }
  std::vector<Cluster> clusters;
  if (have > static_cast<double>(domain_.dimensions()) + 2)
    clusters = choose_clusters(bridge, level);
  if (!peaks_.empty() && (level > 0 || clusters.empty())) {
    clusters = joined(clusters_from_peaks(bridge), clusters, importance_tuning.capped_weight);
  } else {
    clusters = joined(clusters, peaks_, importance_tuning.last_peak_weight);
  }
  if (!clusters.empty()) {
    const auto ridges = along_ridges(Mixture(clusters));
    for (const std::vector<Cluster>& tried : {widened(clusters), clusters}) {
      Round round(domain_, Mixture(joined(ridges.value_or(std::vector<Cluster>()), tried, 1)), size,
                  next_seed());
      round.follows_ridges = ridges.has_value();
      if (round.size() == size && round.kept() > importance_tuning.min_acceptance) return round;
    }
    if (Round round(domain_, Mixture(clusters), size, next_seed()); round.size() > 0) return round;
  }
  return {domain_, std::nullopt, size, next_seed()};
}

PosteriorSampler::ImportanceWeights PosteriorSampler::importance_weights() const {
  ImportanceWeights result;
  std::vector<double> log_proposed(points_.size(), -HUGE_VAL);
  for (const StartedRound& started_round : rounds_) {
    check_interruption();
    if (result.earlier.size() == 0 &&
        4 * (started_round.first + started_round.round.size()) > 3 * points_.size()) {
      std::vector<double> then = log_proposed;
      std::fill(then.begin() + static_cast<std::ptrdiff_t>(started_round.first), then.end(),
                HUGE_VAL);
      result.earlier = levels(then).weights(0);
    }
    const double log_count = std::log(static_cast<double>(started_round.ended));
    for (std::size_t i = 0; i < points_.size(); ++i)
      log_proposed[i] =
          log_add(log_proposed[i], log_count + started_round.round.log_density(points_[i]));
  }
  const BridgingLevels bridge = levels(log_proposed);
  const std::size_t level = bridge.first_with(min_ess_);
  result.weights = bridge.weights(level);
  result.posterior = bridge.count() > 0 && bridge.size(0) >= min_ess_;
  return result;
}

BridgingLevels PosteriorSampler::levels(const std::vector<double>& log_proposed) const {
  Vector log_weights(std::ssize(points_));
  for (std::size_t i = 0; i < points_.size(); ++i)
    log_weights[static_cast<Index>(i)] = log_prior(domain_, points_[i]) - log_proposed[i];
  return {std::move(log_weights), log_likelihoods_};
}

std::vector<double> PosteriorSampler::log_posteriors() const {
  std::vector<double> log_targets = log_likelihoods_;
  for (std::size_t i = 0; i < points_.size(); ++i) log_targets[i] += log_prior(domain_, points_[i]);
  return log_targets;
}

double PosteriorSampler::share_failing() const {
  const auto latest =
      std::span(log_likelihoods_)
          .last(std::min(points_.size(), std::max(round_size_, points_.size() / 4)));
  const auto failed = std::ranges::count(latest, -HUGE_VAL);
  const auto ended = std::ranges::count_if(latest, [](double x) { return !std::isnan(x); });
  return ended > 0 ? static_cast<double>(failed) / static_cast<double>(ended) : 0;
}

}  // namespace chronofleet::detail
