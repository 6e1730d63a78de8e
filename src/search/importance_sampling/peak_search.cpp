#include "search/importance_sampling/peak_search.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "numerics/resampling.hpp"
#include "search/importance_sampling/residual_surface.hpp"
#include "search/importance_sampling/tuning.hpp"
#include "search/least_squares/trust_region_model.hpp"

namespace chronofleet::detail {
namespace {

std::size_t runs_for_peaks(const SearchSetup& setup) {
  const std::size_t step = setup.domain.dimensions() + 1;
  const auto share =
      static_cast<std::size_t>(importance_tuning.peak_share * static_cast<double>(setup.budget));
  return share < importance_tuning.min_peak_steps * step
             ? 0
             : std::min(share, importance_tuning.max_peak_steps * step);
}

}  // namespace

PeakSearch::PeakSearch(const SearchSetup& setup, const ResidualLayout& data)
    : data_(data),
      seed_(setup.seed),
      round_size_(std::max(setup.domain.dimensions() + 1,
                           runs_for_peaks(setup) / importance_tuning.max_peak_rounds)),
      budget_(runs_for_peaks(setup) / round_size_ * round_size_),
      history_(setup.domain),
      // The middle of the ranges is taken for the user's guess.
      searcher_(gauss_newton(setup.domain, layout_, seed_, static_cast<std::int64_t>(budget_), 1)) {
  const auto priors = std::ranges::count(setup.domain.axes(), false, &Axis::bounded);
  layout_.weights = [this, priors](const std::vector<double>& residuals) {
    std::vector<double> weights = data_.weights({residuals.begin(), residuals.end() - priors});
    weights.resize(residuals.size(), 1);
    return weights;
  };
}

bool PeakSearch::finished() {
  if (!between_rounds()) return false;
  if (size() >= budget_) return true;
  // Boender and Rinnooy Kan's (1987) rule, with more to spare, since basins differ in size.
  const auto enough = [&](std::size_t peaks) {
    return ended_descents(history_) >= peaks * (2 * peaks + 3) + importance_tuning.spare_descents;
  };
  return enough(1) && enough(peaks().size());
}

std::optional<Proposal> PeakSearch::ask() {
  if (size() % round_size_ == 0 && running_ > 0) return std::nullopt;
  learn();
  Random random(seed_, std::ssize(history_.samples()));
  std::optional<Proposal> proposal = searcher_->ask(history_, random);
  if (!proposal) {
    // A small lattice is used up. The round is filled with its first point.
    if (size() == 0) return std::nullopt;
    proposal = {history_[0].point};
  }
  proposal->note = {{key, std::move(proposal->note)}};
  return proposal;
}

void PeakSearch::started(const Point& point, const Table& note) {
  history_.add(point, note.at(key).table());
  log_likelihoods_.push_back(std::nan(""));
  ++running_;
}

void PeakSearch::score(std::size_t index, double log_likelihood, std::vector<double> residuals) {
  if (std::isnan(std::exchange(log_likelihoods_.at(index), log_likelihood))) --running_;
  news_[index] = std::move(residuals);
}

void PeakSearch::learn() {
  layout_.group_sizes = data_.group_sizes;
  const auto end = news_.lower_bound(size() - size() % round_size_);
  for (auto& [index, residuals] : std::ranges::subrange(news_.begin(), end)) {
    if (residuals.empty()) {
      history_.fail(index);
      continue;
    }
    const Point& point = history_[index].point;
    for (std::size_t i = 0; i < point.size(); ++i) {
      if (!history_.domain().axes()[i].bounded())
        residuals.push_back((point[i] - 0.5) * Axis::deviations);
    }
    history_.complete(index, -log_likelihoods_[index] - log_prior(history_.domain(), point),
                      std::move(residuals));
  }
  news_.erase(news_.begin(), end);
  history_.find_best();
}

std::optional<Cluster> PeakSearch::laplace_at(std::size_t number) const {
  const Sample& peak = history_[number];
  Numbers all(size());
  std::iota(all.begin(), all.end(), 0);
  const TrustRegionModel model(history_, number, all, as_vector(layout_.weights(peak.residuals)));
  if (!model.has_jacobian()) return std::nullopt;
  Matrix stacked = model.jacobian();
  const Index size = stacked.cols();
  stacked.conservativeResize(stacked.rows() + size, Eigen::NoChange);
  stacked.bottomRows(size).setZero();
  const Vector precisions = prior_precisions(history_.domain());
  Vector cells = Vector::Zero(size);
  for (Index i = 0; const Axis& axis : history_.domain().axes()) {
    const double x = peak.point[static_cast<std::size_t>(i)];
    // An unbounded axis has its prior among the residuals.
    stacked(stacked.rows() - size + i, i) = axis.bounded() ? std::sqrt(precisions[i]) : 1e-3;
    cells[i++] = axis.cell(x);
  }
  const Spectrum spectrum = singular_spectrum(stacked);
  const Matrix root = spectrum.vectors * spectrum.values.cwiseInverse().asDiagonal();
  Matrix covariance = root * root.transpose();
  covariance.diagonal() += cells.cwiseAbs2() / 12;
  if (!covariance.allFinite()) return std::nullopt;
  return Cluster{1, as_vector(peak.point), ridged_factor(covariance, 1e-14, 1e-30)};
}

std::vector<PeakSearch::Peak> PeakSearch::survey() const {
  const double depth =
      importance_tuning.peak_depth + static_cast<double>(history_.domain().dimensions());
  const Numbers ends = best_of_each_descent(history_);
  std::vector<Peak> found;
  for (const std::size_t number : ends) {
    const double lag = history_[number].objective - history_[ends.front()].objective;
    const auto covering = std::ranges::find_if(found, [&](const Peak& peak) {
      // A descent that stopped short lies as far down this peak's flank as its height says.
      return whiten(peak.shape.factor, as_vector(history_[number].point) - peak.shape.mean)
                 .squaredNorm() < 4 * (1 + lag);
    });
    if (covering != found.end()) {
      ++covering->descents;
    } else if (const auto shape = lag < depth ? laplace_at(number) : std::nullopt) {
      found.push_back({*shape, shape->factor.diagonal().array().log().sum() - lag});
    }
  }
  return found;
}

std::vector<Cluster> PeakSearch::peaks() {
  learn();
  const std::vector<Peak> found = survey();
  if (found.empty()) return {};
  Vector masses(std::ssize(found));
  std::ranges::transform(found, masses.begin(), &Peak::log_mass);
  masses = from_logarithms(masses);
  std::vector<Cluster> clusters;
  for (Index k = 0; const Peak& peak : found) {
    clusters.emplace_back(peak.shape).share =
        importance_tuning.fitted_share * masses[k++] / masses.sum() +
        importance_tuning.even_share / static_cast<double>(found.size());
  }
  return clusters;
}

bool PeakSearch::may_have_missed_one() {
  learn();
  const std::vector<Peak> found = survey();
  return found.size() > 1 && std::ranges::count(found, 1, &Peak::descents) > 0;
}

}  // namespace chronofleet::detail
