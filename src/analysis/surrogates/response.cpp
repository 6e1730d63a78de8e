#include "analysis/surrogates/response.hpp"

#include <algorithm>

#include "analysis/surrogates/matrices.hpp"
#include "analysis/surrogates/tuning.hpp"
#include "numerics/rounding.hpp"

namespace chronofleet::detail {
namespace {

// Orthonormal rows, the weightiest first, which leave a thousandth of the spread if `most` can.
Matrix principal_components(const Matrix& centred, Index most) {
  if (centred.cols() == 1) return Matrix::Ones(1, 1);
  const bool wide = centred.cols() > std::min<Index>(centred.rows(), surrogate_tuning.max_pca_size);
  Rows rows = shuffled_rows(centred.rows(), 0);
  if (wide) rows.resize(std::min<std::size_t>(rows.size(), surrogate_tuning.max_pca_size));
  const Matrix sample = pick(centred, rows) / centred.cwiseAbs().maxCoeff();
  const Spectrum spectrum = symmetric_spectrum(gram(wide ? Matrix(sample.transpose()) : sample));
  const Vector& variances = spectrum.values;
  Index count = 0;
  while (count < std::min(most, variances.size()) &&
         variances.tail(variances.size() - count).sum() >
             surrogate_tuning.pca_tolerance * variances.sum())
    ++count;
  Matrix components = spectrum.vectors.leftCols(count).transpose();
  if (wide) components = (components * sample).rowwise().normalized().eval();
  return components;
}

// 0 unless the values keep one sign, and span enough for their logarithm to differ.
double sign_for_logarithm(const Matrix& values) {
  if (values.size() == 0 || !(values.minCoeff() > 0 || values.maxCoeff() < 0)) return 0;
  const Matrix sizes = values.cwiseAbs();
  const double ratio =
      sizes.colwise().maxCoeff().cwiseQuotient(sizes.colwise().minCoeff()).maxCoeff();
  return ratio > surrogate_tuning.log_ratio ? std::copysign(1.0, values(0, 0)) : 0;
}

}  // namespace

Vector Observations::mean_squares(const Matrix& errors) const {
  const Vector weights = spans.size() == errors.cols() ? spans : Vector::Ones(errors.cols());
  return errors.cwiseAbs2() * weights / static_cast<double>(std::max<Index>(1, errors.cols()));
}

Response::Response(const Domain& domain, const Matrix& points, const Observations& observed,
                   const FitOptions& options)
    : array_(observed.array) {
  if (const double sign = options.validate ? sign_for_logarithm(observed.values) : 0; sign != 0) {
    FitOptions quick = options;
    quick.quick = true;
    Response plain = *this;
    Response logged = *this;
    logged.sign_ = sign;
    // Box and Cox's (1964) comparison, of held-out errors.
    const bool likelier =
        logged.fit(domain, points, observed, quick) > plain.fit(domain, points, observed, quick);
    const double loss = std::sqrt(logged.squared_errors_.sum() / plain.squared_errors_.sum());
    Response& better = likelier && loss <= surrogate_tuning.log_loss ? logged : plain;
    sign_ = better.sign_;
    if (options.quick) {
      *this = std::move(better);
      return;
    }
  }
  fit(domain, points, observed, options);
}

double Response::unscaled(double fitted) const {
  return logarithmic() ? sign_ * std::exp(std::min(fitted, 700.0)) : fitted;
}

double Response::fit(const Domain& domain, const Matrix& points, const Observations& observed,
                     const FitOptions& options) {
  const Matrix values =
      logarithmic() ? Matrix(observed.values.array().abs().log()) : observed.values;
  // Through the first row, so that a constant comes out exactly.
  mean_ = values.row(0) + (values.rowwise() - values.row(0)).colwise().mean();
  Matrix errors = values.rowwise() - mean_.transpose();
  for (Index j = 0; j < errors.cols(); ++j) {
    if (equal_but_for_rounding(observed.values.col(j))) errors.col(j).setZero();
  }
  const Matrix components =
      errors.isZero(0)
          ? Matrix(0, values.cols())
          : principal_components(errors, options.quick ? surrogate_tuning.quick_components
                                                       : surrogate_tuning.max_components);
  const Matrix scores = errors * components.transpose();
  Matrix rest = errors;

  if (options.validate) held_out_scores_.resize(values.rows(), components.rows());

  Rows kept;
  for (Index k = 0, rejected = 0; k < components.rows() && rejected < surrogate_tuning.max_rejected;
       ++k) {
    FitOptions own = options;
    own.quick = options.quick || scores.col(k).squaredNorm() <
                                     surrogate_tuning.minor_component * scores.squaredNorm();
    const Fit found = fit_regression(domain, points, scores.col(k), own);
    // A component whose score cannot be predicted only adds noise.
    if (k > 0 && options.validate &&
        (found.held_out - scores.col(k)).norm() >= scores.col(k).norm()) {
      ++rejected;
      continue;
    }
    kept.push_back(k);
    scores_.push_back(found.model);
    rest -= scores.col(k) * components.row(k);
    if (!options.validate) continue;
    errors -= found.held_out * components.row(k);
    held_out_scores_.col(std::ssize(kept) - 1) = found.held_out;
  }
  components_ = pick(components, kept);
  rest_ = rest.array().square().colwise().mean().sqrt();
  const double misfit = std::log(observed.mean_squares(errors).mean()) / 2;
  if (logarithmic()) errors = observed.values.array() * (-errors.array()).min(300).expm1();
  squared_errors_ = observed.mean_squares(errors);
  return -misfit - (logarithmic() ? values.mean() : 0);
}

Response::Response(const Domain& domain, const Table& table)
    : array_(table.at("array").boolean()),
      sign_(table.contains("log_sign") ? table.at("log_sign").number() : 0),
      mean_(read_vector(table.at("mean"), array_ ? -1 : 1)),
      components_(read_matrix(table.at("shapes"), mean_.size())),
      rest_(read_vector(table.at("rest"), mean_.size())) {
  for (const Value& size : table.at("sizes").list())
    scores_.push_back(read_regression(domain, size.table()));
  if (std::ssize(scores_) != components_.rows())
    throw std::invalid_argument("an output's shapes and sizes do not match");
}

Table Response::to_table() const {
  List scores;
  for (const auto& size : scores_) scores.emplace_back(size->to_table());
  return {{"array", array_},
          {"log_sign", sign_},
          {"mean", write_vector(mean_)},
          {"shapes", write_matrix(components_)},
          {"sizes", std::move(scores)},
          {"rest", write_vector(rest_)}};
}

Matrix Response::predict(const Matrix& points) const {
  Matrix values = mean_.transpose().replicate(points.rows(), 1);
  for (Index k = 0; const auto& size : scores_)
    values += size->predict(points) * components_.row(k++);
  return values.unaryExpr([this](double fitted) { return unscaled(fitted); });
}

double Response::held_out(Index row, Index entry) const {
  return unscaled(mean_[entry] +
                  held_out_scores_.row(row).head(components_.rows()).dot(components_.col(entry)));
}

Matrix Response::deviation(const Matrix& points) const {
  Matrix variances = rest_.cwiseAbs2().transpose().replicate(points.rows(), 1);
  for (Index k = 0; const auto& size : scores_) {
    const Vector deviation = size->deviation(points);
    if (deviation.size() > 0) variances += deviation.cwiseAbs2() * components_.row(k).cwiseAbs2();
    ++k;
  }
  if (logarithmic()) return variances.cwiseSqrt().cwiseProduct(predict(points).cwiseAbs());
  return variances.cwiseSqrt();
}

}  // namespace chronofleet::detail
