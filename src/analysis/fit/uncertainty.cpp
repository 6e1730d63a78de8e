#include "analysis/fit/uncertainty.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/fit/loss.hpp"
#include "analysis/fit/tuning.hpp"

namespace chronofleet::detail {
namespace {

// Of a symmetric matrix whose entries are about 1. `lost` gets each direction's share in its null
// space.
Matrix pseudo_inverse(const Matrix& symmetric, Vector* lost = nullptr) {
  if (symmetric.size() == 0) return symmetric;
  const Spectrum spectrum = symmetric_spectrum(symmetric);
  const auto kept = spectrum.values.array() > 1e-10 * spectrum.values[0];
  if (lost != nullptr) *lost = spectrum.vectors.cwiseAbs2() * (!kept).cast<double>().matrix();
  const Vector inverses = kept.select(spectrum.values.cwiseInverse(), 0);
  return spectrum.vectors * inverses.asDiagonal() * spectrum.vectors.transpose();
}

}  // namespace

Vector nuisances_of(const Misfit& misfit, const Comparisons& comparisons) {
  std::vector<double> values;
  for (std::size_t r = 0; const Comparison& comparison : comparisons) {
    if (misfit.recordings()[r++]->fits_shift()) values.push_back(comparison.shift);
    values.insert(values.end(), comparison.offsets.begin(), comparison.offsets.end());
  }
  return as_vector(values);
}

Uncertainty::Uncertainty(const Misfit& misfit, const Comparisons& centre,
                         std::vector<double> weights, const Neighbourhood& near)
    : misfit_(misfit),
      weights_(std::move(weights)),
      parameters_(near.prior_precision.size()),
      has_priors_(!near.prior_precision.isZero(0)) {
  for (Index first = 0; const Misfit::Part& part : misfit.parts())
    starts_.push_back(std::exchange(first, first + part.values));
  lay_out_design(centre, near);
  const auto of_parameters = directions_.topRows(parameters_);
  find_covariance(pulls(centre),
                  of_parameters.transpose() * near.prior_precision.asDiagonal() * of_parameters);
}

Vector Uncertainty::stacked(const std::function<Vector(const Misfit::Part&)>& of_part) const {
  Vector all(misfit_.size());
  for (std::size_t k = 0; const Misfit::Part& part : misfit_.parts()) {
    all.segment(starts_[k], part.values) =
        weights_[k] *
        of_part(part).cwiseProduct(misfit_.target(part).precisions(misfit_.rows(part)));
    ++k;
  }
  return all;
}

Vector Uncertainty::weighted(const Comparisons& comparisons) const {
  return stacked(
      [&](const Misfit::Part& part) { return comparisons[part.recording].misses[part.target]; });
}

// The search may have seen sketches, so the runs are read again, one at a time, for every row.
void Uncertainty::lay_out_design(const Comparisons& centre, const Neighbourhood& near) {
  const Index nuisances = misfit_.nuisances();
  const Index unknowns = parameters_ + nuisances;
  design_ = Matrix::Zero(misfit_.size(), unknowns);
  directions_ = Matrix::Zero(unknowns, unknowns);
  open_ = Vector::Zero(unknowns);
  const Vector residuals = weighted(centre);
  for (Index k = 0; k < near.influence.cols(); ++k) {
    const Comparisons run = near.compare(k);
    design_.leftCols(parameters_) +=
        (weighted(run) - residuals) * (near.influence.col(k).transpose() * near.fit.seen_root);
    directions_.bottomLeftCorner(nuisances, parameters_) +=
        (nuisances_of(misfit_, run) - nuisances_of(misfit_, centre)) *
        (near.influence.col(k).transpose() * near.fit.root);
  }
  if (near.influence.size() > 0) {
    directions_.topLeftCorner(parameters_, parameters_) = near.fit.root;
    open_.head(parameters_) = 0 * near.fit.covariance.diagonal();
  }
  if (!near.fit.conclusive) open_.setConstant(std::nan(""));
  // Along a ridge, the shift or an offset may be what makes up for the parameters.
  if (open_.hasNaN()) open_.tail(nuisances).setConstant(std::nan(""));

  Index column = parameters_;
  const auto add_nuisance = [&](std::size_t recording, const std::string* output) {
    design_.col(column) = stacked([&](const Misfit::Part& part) -> Vector {
      if (part.recording == recording && output == nullptr)
        return centre[recording].slopes[part.target];
      const bool own = part.recording == recording && misfit_.target(part).name == *output;
      return Vector::Constant(part.values, own ? 1 : 0);
    });
    const double norm = design_.col(column).norm();
    directions_(column, column) = norm > 0 ? 1 / norm : 1;
    design_.col(column) *= directions_(column, column);
    ++column;
  };
  for (std::size_t r = 0; r < centre.size(); ++r) {
    if (misfit_.recordings()[r]->fits_shift()) add_nuisance(r, nullptr);
    for (const std::string& output : misfit_.recordings()[r]->offsets) add_nuisance(r, &output);
  }
}

// An M-estimate errs as least squares would on noise ψ(r) / mean ψ′ (Huber, 1981).
Vector Uncertainty::pulls(const Comparisons& centre) {
  return stacked([&](const Misfit::Part& part) -> Vector {
    Vector misses = centre[part.recording].misses[part.target];
    const Vector scaled = misses.cwiseProduct(misfit_.target(part).precisions(misfit_.rows(part))) /
                          misfit_.treatment(part).loss_scale;
    double curvature = 0;
    for (Index i = 0; i < misses.size(); ++i) {
      const LossAt loss(misfit_.loss(part), scaled[i] * scaled[i]);
      misses[i] *= loss.weight;
      curvature += loss.curvature;
    }
    return misses /
           curvatures_.emplace_back(std::max(curvature / static_cast<double>(part.values), 0.1));
  });
}

// A `sigma` that the residuals refute gives way to their scatter (Birge, 1932): a target's own, or
// else that of all the rest.
std::vector<double> Uncertainty::expected_variances(const Vector& residuals,
                                                    const Matrix& gain) const {
  const std::vector<Misfit::Part>& parts = misfit_.parts();
  std::vector<ChiSquared> own;
  std::vector<ChiSquared> groups(misfit_.noise_groups().size());
  ChiSquared rest;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    const Index count = parts[k].values;
    const double leverage = design_.middleRows(starts_[k], count)
                                .cwiseProduct(gain.middleRows(starts_[k], count))
                                .sum();
    const double freedom = std::max(static_cast<double>(count) - leverage, 0.0);
    own.push_back({residuals.segment(starts_[k], count).squaredNorm(), freedom, 2 * freedom});
    groups[parts[k].group] += own[k];
    if (own[k].plausible()) rest += own[k];
  }
  std::vector<double> variances;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    const bool by_group = !misfit_.knows_noise() || misfit_.loss(parts[k]) != Loss::linear;
    const ChiSquared& basis = by_group             ? groups[parts[k].group]
                              : own[k].plausible() ? rest
                                                   : own[k];
    const double seen = basis.mean > 0.5 ? basis.squares / basis.mean : std::nan("");
    const bool stands = !by_group && basis.plausible();
    variances.push_back(!misfit_.knows_noise() ? seen : stands ? 1 : std::fmax(seen, 1));
  }
  return variances;
}

// The sandwich estimator: each unknown's error is a weighted sum of the noise.
void Uncertainty::find_covariance(const Vector& residuals, const Matrix& prior) {
  Vector lost;
  const Matrix inverse = pseudo_inverse(design_.transpose() * design_ + prior, &lost);
  for (Index j = parameters_; j < lost.size(); ++j) {
    if (lost[j] > 1e-4) open_[j] = std::nan("");
  }
  const Matrix gain = design_ * inverse;
  const Vector left = residuals - design_ * (gain.transpose() * residuals);
  settled_ = left.squaredNorm() >= (1 - noise_tuning.settled_share) * residuals.squaredNorm();
  const std::vector<double> expected =
      expected_variances(misfit_.knows_noise() ? left : residuals, gain);

  const Matrix response = directions_ * inverse;
  covariance_ = response * prior * response.transpose();
  Vector if_white = covariance_.diagonal();
  Vector modelled = if_white;
  Vector of_surrogate = Vector::Zero(if_white.size());
  Vector conditional = Vector::Zero(misfit_.nuisances());
  for (std::size_t k = 0; const Misfit::Part& part : misfit_.parts()) {
    const Target& target = misfit_.target(part);
    const double weight = weights_[k];
    NoiseSample sample{.residuals = left.segment(starts_[k], part.values),
                       .design = design_.middleRows(starts_[k], part.values),
                       .gain = gain.middleRows(starts_[k], part.values),
                       .expected_variance = expected[k],
                       .known = misfit_.knows_noise(),
                       .model = misfit_.recordings()[part.recording]->noise_model};
    sample.influence = sample.gain * directions_.transpose();
    // What is left of an exact fit is rounding, or the curvature of the last step.
    const double squares = residuals.segment(starts_[k], part.values).squaredNorm();
    const double rounding = 100 * fit_tuning.noise_floor * weight * target.magnitude;
    if (!sample.known && (sample.residuals.squaredNorm() < 1e-3 * squares ||
                          squares < static_cast<double>(part.values) * rounding * rounding))
      sample.residuals.setZero();
    const Noise& noise = noise_.emplace_back(estimate_noise(sample));

    const Matrix own = noise.variance * noise.correlation.covariance_of(sample.influence);
    const Matrix of_white = sample.influence.transpose() * sample.influence;
    covariance_ += noise.widening.asDiagonal() * own * noise.widening.asDiagonal();
    modelled += own.diagonal();
    if_white += noise.variance * of_white.diagonal();
    // A surrogate's error is smooth, so all of it may lie along what a parameter does.
    const double error = target.model_error * weight * target.precisions(misfit_.rows(part)).norm();
    covariance_ += error * error * of_white;
    of_surrogate += error * error * of_white.diagonal();
    const Index count = conditional.size();
    const Matrix direct =
        sample.gain.rightCols(count) * directions_.diagonal().tail(count).asDiagonal();
    conditional += noise.variance * noise.correlation.covariance_of(direct).diagonal().cwiseProduct(
                                        noise.widening.tail(count).cwiseAbs2()) +
                   error * error * direct.colwise().squaredNorm().transpose();
    ++k;
  }
  const Vector total = covariance_.diagonal();
  over_white_ = ratios_or_ones(total, if_white);
  over_modelled_ = ratios_or_ones(total, modelled);
  for (const double ratio : ratios_or_ones(total, total - of_surrogate))
    surrogate_widening_ = std::max(surrogate_widening_, std::sqrt(ratio));
  conditional_errors_ = conditional.cwiseSqrt();
  // If the plain fit and the whitened one disagree, the noise model is wrong (Hausman, 1978).
  const auto disagree = [&] {
    const Eigen::ArrayXd apart = whitened_from(left).step;
    return (apart.square() > std::pow(noise_tuning.deviations, 2) * total.array()).any();
  };
  whitens_ = can_whiten() && !disagree();
  covariance_ = with_unknowns_open(std::move(covariance_));
}

double Uncertainty::unexplained(const Comparisons& run) const {
  const Vector residuals = weighted(run);
  const Vector gradient = design_.transpose() * residuals;
  return residuals.squaredNorm() -
         gradient.dot(pseudo_inverse(design_.transpose() * design_) * gradient);
}

Matrix Uncertainty::with_unknowns_open(Matrix covariance) const {
  covariance.colwise() += open_;
  covariance.rowwise() += open_.transpose();
  return covariance;
}

bool Uncertainty::can_whiten() const {
  for (std::size_t k = 0; const Misfit::Part& part : misfit_.parts()) {
    const Recording& recording = *misfit_.recordings()[part.recording];
    const Noise& noise = noise_[k++];
    const bool doubtful =
        noise.patterned || noise.correlation.innovation_share() < noise_tuning.least_innovation;
    if (recording.loss != Loss::linear || !(noise.variance > 0) ||
        (doubtful && recording.noise_model != NoiseModel::autoregressive))
      return false;
  }
  return true;
}

std::optional<Uncertainty::Whitened> Uncertainty::whitened(const Comparisons& run) const {
  if (has_priors_ || open_.hasNaN() || open_.size() == 0 || !whitens_) return std::nullopt;
  return whitened_from(weighted(run));
}

Uncertainty::Whitened Uncertainty::whitened_from(const Vector& residuals) const {
  Matrix normal = Matrix::Zero(design_.cols(), design_.cols());
  Vector gradient = Vector::Zero(design_.cols());
  for (std::size_t k = 0; const Misfit::Part& part : misfit_.parts()) {
    const Noise& noise = noise_[k];
    const Vector own = noise.correlation.whiten(residuals.segment(starts_[k], part.values));
    Matrix design(own.size(), design_.cols());
    for (Index j = 0; j < design.cols(); ++j)
      design.col(j) = noise.correlation.whiten(design_.col(j).segment(starts_[k], part.values));
    normal += design.transpose() * design / noise.variance;
    gradient += design.transpose() * own / noise.variance;
    ++k;
  }
  const Matrix response = over_modelled_.cwiseSqrt().asDiagonal() * directions_;
  const Matrix inverse = pseudo_inverse(normal);
  return Whitened{-directions_ * inverse * gradient, response * inverse * response.transpose()};
}

// Where residuals cannot be whitened, the likelihood is tempered instead, by as much as the
// parameter that needs it most (after Chandler and Bate, 2007).
Treatments Uncertainty::likelihood_treatments() const {
  Treatments treatments = misfit_.treatments();
  const Vector ratios = (whitens_ ? over_modelled_ : over_white_).head(parameters_);
  const bool averages =
      whitens_ && surrogate_widening_ == 1 && std::ranges::none_of(noise_, &Noise::drifts);
  const double temperature = ratios.size() == 0 ? 1 : averages ? ratios.mean() : ratios.maxCoeff();
  const auto is_as_assumed = [this](const Misfit::Part& part) {
    const auto k = static_cast<std::size_t>(&part - misfit_.parts().data());
    const auto first = std::ranges::find(misfit_.parts(), part.group, &Misfit::Part::group);
    return noise_[k].correlation.white() && curvatures_[k] == 1 &&
           noise_[k].variance ==
               (misfit_.knows_noise()
                    ? 1
                    : noise_[static_cast<std::size_t>(first - misfit_.parts().begin())].variance);
  };
  if ((std::abs(temperature - 1) < 1e-6 && std::ranges::all_of(misfit_.parts(), is_as_assumed)) ||
      std::ranges::any_of(noise_, [](const Noise& noise) { return std::isnan(noise.variance); }))
    return treatments;
  for (std::size_t k = 0; const Misfit::Part& part : misfit_.parts()) {
    Treatment& treatment = treatments[part.recording][part.target];
    if (whitens_) treatment.correlation = noise_[k].correlation;
    treatment.level = std::max(
        std::sqrt(temperature * curvatures_[k] * noise_[k].variance) / weights_[k],
        misfit_.knows_noise() ? 0 : fit_tuning.noise_floor * misfit_.target(part).magnitude);
    ++k;
  }
  return treatments;
}

}  // namespace chronofleet::detail
