#include "numerics/gaussian_process.hpp"

#include <algorithm>
#include <cmath>

#include "core/domain.hpp"
#include "core/interruption.hpp"
#include "numerics/minimise.hpp"

namespace chronofleet::detail {
namespace {

// The tuning constants of the Gaussian process.
struct GpTuning {
  double jitter = 1e-12;               // Relative; close points must still factorise.
  double shared_curvature = 2;         // Over each input's own: a bowl needs few points.
  double typical_length = 0.35;        // Times √n, as distances grow.
  int noise_log_deficit = 8;           // The prior expects a simulation to have little noise.
  double typical_smooth_length = 0.4;  // For the product covariance, whose factors are 1-D.
  int smooth_noise_log_deficit = 5;    // That one leaves more to noise.
  double step = 0.5;                   // L-BFGS's first, in logarithms.
  double turn_stiffness = 20;  // Of the prior on a frame's turn: about so many observations.
  double turn_unit = 0.5;      // Makes a turn's gradient about as large as the others.
  double tolerance = 3e-3;     // Of the log evidence; less changes no prediction.
};
constexpr GpTuning gp_tuning;

using Array = Eigen::ArrayXd;

// Where the variances lie among the hyperparameters, after the lengths.
constexpr Index matern_part = 0;
constexpr Index noise_part = 1;
constexpr Index trend_part = 2;
constexpr Index variance_count = 3;

// Distances grow as the root of the dimension, and lengths should too (Hvarfner et al., 2024).
Vector typical_hyperparameters(Index inputs) {
  Vector typical(inputs + variance_count);
  typical.head(inputs).setConstant(
      std::log(gp_tuning.typical_length * std::sqrt(static_cast<double>(inputs))));
  typical.tail(variance_count) << 0, -gp_tuning.noise_log_deficit, -1;
  return typical;
}

// Minus the log prior. The lengths are drawn towards each other, which few observations need, but
// with heavy tails, so that an input without effect can still be switched off.
double negative_log_prior(const Vector& hyperparameters, Eigen::Ref<Vector> gradient) {
  const Index inputs = hyperparameters.size() - variance_count;
  const Vector excess = hyperparameters - typical_hyperparameters(inputs);
  const Array precision = Eigen::Array3d(2, 4, 3).square().inverse();
  gradient.tail(variance_count).array() += precision * excess.tail(variance_count).array();
  const double common = excess.head(inputs).mean();
  const Array apart = excess.head(inputs).array() - common;
  const Array pull = 3 * apart / (1 + apart.square());
  gradient.head(inputs).array() += pull - pull.mean() + common / static_cast<double>(inputs);
  return (precision * excess.tail(variance_count).array().square()).sum() / 2 +
         common * common / 2 + 1.5 * apart.square().log1p().sum();
}

// The lower triangle only. A trailing block of the inverse needs just that block of the factor,
// which saves two thirds of the work.
Matrix inverse_from_factor(const Matrix& factor) {
  constexpr Index width = 24;
  Matrix result = Matrix::Identity(factor.rows(), factor.rows());
  for (Index first = 0; first < factor.rows(); first += width) {
    const Index rest = factor.rows() - first;
    const auto corner = factor.bottomRightCorner(rest, rest);
    auto columns = result.block(first, first, rest, std::min(width, rest));
    corner.triangularView<Eigen::Lower>().solveInPlace(columns);
    corner.transpose().triangularView<Eigen::Upper>().solveInPlace(columns);
  }
  return result;
}

// The correlation at distances r, and its derivative by -r²/2, with r in lengths over √5.
struct Matern {
  explicit Matern(const Array& r) : decay((-r.min(200)).exp()) {
    correlation = (1 + r + r.square() / 3) * decay;
    decay *= (1 + r) / 3;
  }
  Array decay;
  Array correlation;
};

// Of r², in the Matérn's units.
Array squared_exponential(const Array& squares) { return (-0.1 * squares.min(2000)).exp(); }

}  // namespace

GaussianProcess::GaussianProcess(const Data& data, const Vector& start, int evaluations)
    : categorical_(data.categorical),
      smooth_(data.smooth),
      frame_(data.frame),
      centre_((data.inputs.colwise().maxCoeff() + data.inputs.colwise().minCoeff()) / 2),
      extent_(data.inputs.colwise().maxCoeff() - data.inputs.colwise().minCoeff()),
      offset_(data.values.mean()),
      observed_(data.values.size()) {
  const Index inputs = data.inputs.cols();
  const auto count = static_cast<double>(observed_);
  categorical_.resize(static_cast<std::size_t>(inputs));
  extent_ = (extent_.array() > 0).select(extent_, 1);
  scale_ = (data.values.array() - offset_).matrix().stableNorm() / std::sqrt(count);
  if (data.values.maxCoeff() == data.values.minCoeff()) scale_ = 1;
  ordered_ = Vector::NullaryExpr(
      inputs, [this](Index j) { return categorical_[static_cast<std::size_t>(j)] ? 0.0 : 1.0; });
  if (frame_.turns()) {
    // As far out as inputs that fill a range of 1.
    const double spread = (frame_.into(data.inputs) * ordered_.asDiagonal()).norm() /
                          std::sqrt(count * ordered_.sum() / 12);
    if (spread > 0)
      frame_.map = (ordered_.array() > 0).select(ordered_ / spread, 1).asDiagonal() * frame_.map;
  }
  set_inputs(scaled(data.inputs));
  values_ = (data.values.array() - offset_) / scale_;

  // After the hyperparameters comes the frame's turn, less the identity.
  const Index size = inputs + variance_count + (smooth_ ? inputs : 0);
  Vector typical = Vector::Zero(size + frame_.map.size());
  typical.head(inputs + variance_count) = typical_hyperparameters(inputs);
  if (smooth_) {
    typical.head(inputs).setConstant(std::log(gp_tuning.typical_smooth_length));
    typical.tail(inputs).setConstant(-std::log(static_cast<double>(inputs) / 2));
    typical(inputs + noise_part) = -gp_tuning.smooth_noise_log_deficit;
  }
  Box box{Vector::Constant(typical.size(), -4.5), Vector::Constant(typical.size(), 6)};
  box.low.segment(inputs, variance_count) << -9, -20, -12;
  box.high.segment(inputs, variance_count) << 10, 1, 8;
  if (smooth_) box.low.tail(inputs).setConstant(-14);
  if (start.size() == size) typical.head(size) = start;
  const auto tie_lengths = [&](Vector& all) {
    all.head(inputs) =
        (ordered_.array() > 0)
            .select(all.head(inputs).dot(ordered_) / ordered_.sum(), all.head(inputs));
  };
  if (frame_.turns()) tie_lengths(typical);

  const Matrix first_map = frame_.map;
  const double unit = gp_tuning.turn_unit;
  Vector latest;
  Matrix turn;
  const auto adopt = [&](const Vector& all) {
    hyperparameters_ = (latest = all).head(size);
    if (!frame_.turns()) return;
    turn = Matrix::Identity(inputs, inputs) +
           unit * all.tail(inputs * inputs).reshaped(inputs, inputs);
    frame_.map = turn * first_map;
    set_inputs(scaled(data.inputs));
  };
  const auto objective = [&](const Vector& all, Vector& gradient) {
    adopt(all);
    if (!frame_.turns()) return negative_log_posterior(gradient, nullptr);
    Matrix by_turn;
    const double value = negative_log_posterior(gradient, &by_turn);
    // The prior is the divergence of two normal distributions, with the two frames' shapes.
    const Matrix shape = turn * turn.transpose();
    Matrix factor = shape;
    if (!std::isfinite(value) || !factorise(factor)) return HUGE_VAL;
    const double stiffness = gp_tuning.turn_stiffness;
    by_turn += stiffness * (shape - Matrix::Identity(inputs, inputs));
    gradient.tail(inputs * inputs) =
        unit * (whiten(factor, by_turn).transpose() * whiten(factor, turn)).reshaped();
    tie_lengths(gradient);
    return value + stiffness * ((shape.trace() - static_cast<double>(inputs)) / 2 -
                                factor.diagonal().array().log().sum());
  };
  const Minimum best = minimise(
      objective, typical, box,
      {.evaluations = evaluations, .step = gp_tuning.step, .tolerance = gp_tuning.tolerance});
  evidence_ = -best.value - count * std::log(scale_);
  if (latest == best.x && std::isfinite(best.value)) return;
  adopt(best.x);
  while (!condition() && variance(noise_part) < 1e6) hyperparameters_(inputs + noise_part) += 2;
}

double GaussianProcess::noise() const { return scale_ * std::sqrt(variance(noise_part)); }

std::vector<GaussianProcess::Prediction> GaussianProcess::predict(const Matrix& inputs) const {
  const Matrix x = scaled(inputs);
  const Matrix terms = trend_terms(x);
  Matrix covariances = variance(trend_part) * trend_covariances(terms);
  for (Index i = 0; i < x.rows(); ++i)
    covariances.col(i).array() += variance(matern_part) * correlations(x.row(i));
  const Vector means = covariances.transpose() * weights_;
  const Matrix explained = whiten(factor_, std::move(covariances));
  std::vector<Prediction> predictions;
  predictions.reserve(static_cast<std::size_t>(x.rows()));
  for (Index i = 0; i < x.rows(); ++i) {
    const double prior =
        variance(matern_part) + variance(trend_part) * trend_variance(terms.row(i));
    const double left =
        std::max(prior - explained.col(i).squaredNorm(), 1e-3 * gp_tuning.jitter * prior);
    predictions.push_back(
        {offset_ + scale_ * (constant_mean_ + means(i)), scale_ * std::sqrt(left)});
  }
  return predictions;
}

GaussianProcess::Prediction GaussianProcess::predict_with_gradients(const Vector& input) const {
  const Vector x = scaled(input.transpose()).transpose();
  const Index n = x.size();
  const Vector terms = trend_terms(x.transpose()).transpose();
  const Matern matern(distances(x));
  const double signal = variance(matern_part);
  const double trend = variance(trend_part);
  const Vector covariances =
      signal * matern.correlation.matrix() + trend * trend_covariances(terms.transpose());
  const Vector shares = solve_factored(factor_, covariances);
  const double prior = signal + trend * trend_variance(terms);
  const double deviation =
      std::sqrt(std::max(prior - shares.dot(covariances), 1e-3 * gp_tuning.jitter * prior));

  // The gradient of the covariances times `weights`, plus that of the trend's terms times `extra`.
  const auto gradient_of = [&](const Vector& weights, const Vector& extra) {
    const Vector pulls = signal * matern.decay * weights.array();
    const Vector by_term = trend * (terms_.transpose() * weights + extra);
    Vector result = inverse_squares_.cwiseProduct(inputs_.transpose() * pulls - pulls.sum() * x) +
                    by_term.head(n);
    result.array() += 2 * x.array() *
                      (by_term.segment(n, n).array() + gp_tuning.shared_curvature * by_term(2 * n));
    if (frame_.turns()) {
      const auto linear = terms_.leftCols(n);
      result += 2 * trend *
                (linear.transpose() * weights.cwiseProduct(linear * terms.head(n)) +
                 terms.head(n).squaredNorm() * extra.head(n));
      return Vector(frame_.map.transpose() * (scale_ * result.cwiseProduct(ordered_)));
    }
    return Vector(result.array() * (scale_ * ordered_.array() / extent_.array()));
  };
  return {offset_ + scale_ * (constant_mean_ + covariances.dot(weights_)), scale_ * deviation,
          gradient_of(weights_, Vector::Zero(terms.size())),
          gradient_of(-shares, terms) / deviation};
}

Vector GaussianProcess::means(const Matrix& inputs) const {
  const Matrix x = scaled(inputs);
  Vector means = trend_terms(x) * (variance(trend_part) * (terms_.transpose() * weights_));
  if (frame_.turns())
    means = variance(trend_part) * trend_covariances(trend_terms(x)).transpose() * weights_;
  for (Index i = 0; i < x.rows(); ++i)
    means(i) += variance(matern_part) * weights_.dot(correlations(x.row(i)).matrix());
  return offset_ + scale_ * (constant_mean_ + means.array());
}

// Dubrule (1983), which allows for the constant mean being estimated too.
Vector GaussianProcess::leave_one_out_errors() const {
  const Vector shares = solve_factored(factor_, Vector::Ones(values_.size()));
  return scale_ * weights_.array() /
         (inverse_from_factor(factor_).diagonal().array() - shares.array().square() / shares.sum());
}

void GaussianProcess::release_memory(bool deviations) {
  for (Matrix* matrix : {&trend_, &matern_, &decay_}) matrix->resize(0, 0);
  if (!deviations) factor_.resize(0, 0);
}

void GaussianProcess::condition_on(const Matrix& inputs, const Vector& values) {
  const Index count = values_.size() + values.size();
  set_inputs((Matrix(count, inputs_.cols()) << inputs_, scaled(inputs)).finished());
  values_.conservativeResize(count);
  values_.tail(values.size()) = (values.array() - offset_) / scale_;
  if (condition()) return;
  observed_ = count;
  while (!condition() && variance(noise_part) < 1e6)
    hyperparameters_(inputs_.cols() + noise_part) += 2;
}

void GaussianProcess::set_inputs(Matrix scaled) {
  inputs_ = std::move(scaled);
  terms_ = trend_terms(inputs_);
  trend_ = trend_covariances(terms_);
}

Matrix GaussianProcess::scaled(const Matrix& inputs) const {
  if (frame_.turns()) return frame_.into(inputs);
  return (inputs.rowwise() - centre_.transpose()).array().rowwise() / extent_.transpose().array();
}

// A slope and a curvature for each input, and a curvature that all share: a bowl, which few
// observations can place even among many inputs.
Matrix GaussianProcess::trend_terms(const Matrix& scaled) const {
  const Index n = scaled.cols();
  Matrix terms = Matrix::Zero(scaled.rows(), 2 * n + 1);
  for (Index j = 0; j < n; ++j) {
    if (categorical_[static_cast<std::size_t>(j)]) continue;
    terms.col(j) = scaled.col(j);
    const Vector square = scaled.col(j).array().square() - (frame_.turns() ? 0 : 1.0 / 12);
    if (!frame_.turns()) terms.col(n + j) = square;
    terms.col(2 * n) += gp_tuning.shared_curvature * square;
  }
  return terms;
}

// A column for each row of `terms`. The square of an inner product holds every quadratic term.
Matrix GaussianProcess::trend_covariances(const Matrix& terms) const {
  if (!frame_.turns()) return terms_ * terms.transpose();
  const Index n = inputs_.cols();
  const Eigen::ArrayXXd products = terms_.leftCols(n) * terms.leftCols(n).transpose();
  return (products * (1 + products)).matrix() + terms_.col(2 * n) * terms.col(2 * n).transpose();
}

double GaussianProcess::trend_variance(const Vector& terms) const {
  return terms.squaredNorm() +
         (frame_.turns() ? std::pow(terms.head(inputs_.cols()).squaredNorm(), 2) : 0);
}

// Squared, along one input, from each observation.
Array GaussianProcess::squared_differences(Index input, double to, Index first_row) const {
  const auto from = inputs_.col(input).tail(inputs_.rows() - first_row).array();
  if (categorical_[static_cast<std::size_t>(input)]) return 0.5 * (from != to).cast<double>();
  return (from - to).square();
}

Array GaussianProcess::distances(const Vector& to, Index first_row) const {
  Array sum = Array::Zero(inputs_.rows() - first_row);
  for (Index j = 0; j < to.size(); ++j)
    sum += inverse_squares_(j) * squared_differences(j, to(j), first_row);
  return sum.sqrt();
}

Array GaussianProcess::correlations(const Vector& to, Index first_row) const {
  if (!smooth_) return Matern(distances(to, first_row)).correlation;
  Array product = Array::Ones(inputs_.rows() - first_row);
  for (Index j = 0; j < to.size(); ++j)
    product *= 1 + share(j) * (squared_exponential(inverse_squares_(j) *
                                                   squared_differences(j, to(j), first_row)) -
                               1);
  return product;
}

double GaussianProcess::share(Index input) const {
  return 1 / (1 + std::exp(-hyperparameters_(inputs_.cols() + variance_count + input)));
}

double GaussianProcess::variance(Index part) const {
  return std::exp(hyperparameters_(inputs_.cols() + part));
}

bool GaussianProcess::condition() {
  check_interruption();
  const Index count = values_.size();
  inverse_squares_ = 5 * (-2 * hyperparameters_.head(inputs_.cols())).array().exp();
  matern_.setZero(count, count);
  decay_.resize(count, count);
  for (Index i = 0; i < count; ++i) {
    if (smooth_) {
      matern_.col(i).tail(count - i) = variance(matern_part) * correlations(inputs_.row(i), i);
      continue;
    }
    const Matern matern(distances(inputs_.row(i), i));
    matern_.col(i).tail(count - i) = variance(matern_part) * matern.correlation;
    decay_.col(i).tail(count - i) = variance(matern_part) * matern.decay;
  }
  factor_ = matern_ + variance(trend_part) * trend_;
  factor_.diagonal() *= 1 + gp_tuning.jitter;
  factor_.diagonal().head(observed_).array() += variance(noise_part);
  factor_.diagonal().tail(count - observed_).array() += 1e-3 * variance(noise_part);
  const bool definite = factorise(factor_);
  // The constant mean is that of generalised least squares, which a cluster of good points does not
  // drag.
  const Vector shares = solve_factored(factor_, Vector::Ones(count));
  constant_mean_ = shares.dot(values_) / shares.sum();
  weights_ = solve_factored(factor_, values_.array() - constant_mean_);
  return definite && weights_.allFinite();
}

// Minus the log posterior of the hyperparameters.
double GaussianProcess::negative_log_posterior(Vector& gradient, Matrix* by_turn) {
  if (!condition()) return HUGE_VAL;
  const Index count = values_.size();
  const Index n = inputs_.cols();
  const Matrix precision = inverse_from_factor(factor_);
  gradient.setZero();
  if (by_turn != nullptr) *by_turn = turn_gradient(precision);
  for (Index i = 0; i < count; ++i) {
    const Index rest = count - i;
    Vector sensitivity = precision.col(i).tail(rest) - weights_(i) * weights_.tail(rest);
    sensitivity(0) /= 2;
    gradient(n + matern_part) += sensitivity.dot(matern_.col(i).tail(rest));
    gradient(n + noise_part) += sensitivity(0);
    gradient(n + trend_part) += sensitivity.dot(trend_.col(i).tail(rest));
    if (smooth_) {
      add_smooth_gradient(i, sensitivity.array() * matern_.col(i).tail(rest).array(), gradient);
      continue;
    }
    sensitivity.array() *= decay_.col(i).tail(rest).array();
    for (Index j = 0; j < n; ++j)
      gradient(j) += sensitivity.dot(squared_differences(j, inputs_(i, j), i).matrix());
  }
  gradient.head(n).array() *= inverse_squares_.array();
  gradient(n + noise_part) *= variance(noise_part);
  gradient(n + trend_part) *= variance(trend_part);
  // The shares' log odds have a wide normal prior.
  const Vector odds = hyperparameters_.tail(smooth_ ? n : 0);
  gradient.tail(odds.size()) += odds / 16;
  return weights_.dot((values_.array() - constant_mean_).matrix()) / 2 +
         factor_.diagonal().array().log().sum() +
         negative_log_prior(hyperparameters_.head(n + variance_count),
                            gradient.head(n + variance_count)) +
         odds.squaredNorm() / 32;
}

// Of minus the log likelihood, by a small matrix that is added to the identity to turn the inputs.
Matrix GaussianProcess::turn_gradient(const Matrix& precision) const {
  const Index n = inputs_.cols();
  const Matrix x = terms_.leftCols(n);
  const Matrix sensitivity =
      Matrix(precision.selfadjointView<Eigen::Lower>()) - weights_ * weights_.transpose();
  const Matrix pulls = inverse_squares_.dot(ordered_) / ordered_.sum() *
                       sensitivity.cwiseProduct(Matrix(decay_.selfadjointView<Eigen::Lower>()));
  const double trend = variance(trend_part);
  Matrix pairs =
      pulls + trend * (sensitivity.array() * (1 + 2 * (x * x.transpose()).array())).matrix();
  pairs.diagonal() += 2 * trend * gp_tuning.shared_curvature * sensitivity * terms_.col(2 * n) -
                      pulls.rowwise().sum();
  return x.transpose() * pairs * x;
}

void GaussianProcess::add_smooth_gradient(Index row, const Array& pulls, Vector& gradient) const {
  for (Index j = 0; j < inputs_.cols(); ++j) {
    const Array gap = squared_differences(j, inputs_(row, j), row);
    const Array bell = squared_exponential(inverse_squares_(j) * gap);
    const double part = share(j);
    const Array others = pulls / (1 + part * (bell - 1));
    gradient(j) += 0.2 * part * (others * bell * gap).sum();
    gradient(inputs_.cols() + variance_count + j) +=
        part * (1 - part) * (others * (bell - 1)).sum();
  }
}

std::vector<Index> ordered_axes(const Domain& domain) {
  std::vector<Index> ordered;
  for (Index i = 0; const Axis& axis : domain.axes()) {
    if (axis.ordered()) ordered.push_back(i);
    ++i;
  }
  return ordered;
}

std::vector<bool> categorical_axes(const Domain& domain) {
  std::vector<bool> categorical;
  for (const Axis& axis : domain.axes()) categorical.push_back(!axis.ordered());
  return categorical;
}

}  // namespace chronofleet::detail
