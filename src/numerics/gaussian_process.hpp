#pragma once

#include <vector>

#include "numerics/frame.hpp"

namespace chronofleet::detail {

/// Gaussian-process regression (Rasmussen and Williams, 2006). The covariance is a Matérn 5/2 with
/// a length for each input, plus a quadratic trend, plus noise. The trend and the priors are our
/// own. Inputs and values may have any units, since both are scaled to the data.
class GaussianProcess {
 public:
  struct Data {
    /// A row for each observation; one at least.
    Matrix inputs;
    Vector values;
    /// True for each input whose values are only equal or unequal. May be empty.
    std::vector<bool> categorical{};
    /// In place of the Matérn, a product over the inputs of a constant plus a Gaussian (Durrande et
    /// al., 2013). It learns smooth functions with few interactions from far fewer observations. It
    /// has no gradients, and the log odds of each Gaussian's share end its hyperparameters.
    bool smooth = false;
    /// If it turns, the Matérn has one length for all ordered inputs in this frame, and the trend
    /// is a full quadratic. The fit then turns and stretches the frame further, so that a valley is
    /// round in it however it lies. It must leave categories as they are.
    TurnedFrame frame{};
  };

  /// The posterior of the latent function, without noise.
  struct Prediction {
    double mean = 0;
    double deviation = 0;
    /// Filled by `predict_with_gradients`; zero for categories.
    Vector mean_gradient{};
    Vector deviation_gradient{};
  };

  /// Finds the maximum a posteriori hyperparameters, with at most this many evaluations of the
  /// likelihood, each O(n³). It starts from the `hyperparameters()` of an earlier fit, if given.
  explicit GaussianProcess(const Data& data, const Vector& start = {}, int evaluations = 100);

  /// Logarithms, for the scaled data: the lengths, then the variances of Matérn, noise and trend.
  [[nodiscard]] const Vector& hyperparameters() const { return hyperparameters_; }
  /// The data's, as the fit has left it.
  [[nodiscard]] const TurnedFrame& frame() const { return frame_; }
  /// The log density of the values and the hyperparameters, up to a constant. Higher is better.
  [[nodiscard]] double evidence() const { return evidence_; }
  /// The standard deviation of an observation about the function.
  [[nodiscard]] double noise() const;

  /// One for each row.
  [[nodiscard]] std::vector<Prediction> predict(const Matrix& inputs) const;
  [[nodiscard]] Prediction predict_with_gradients(const Vector& input) const;
  /// In O(n) a row, where `predict` takes O(n²).
  [[nodiscard]] Vector means(const Matrix& inputs) const;
  /// Each value less its prediction from the others, with the hyperparameters kept.
  [[nodiscard]] Vector leave_one_out_errors() const;

  /// Frees the O(n²) memory that only fitting needs, and with `deviations` false, all of it.
  /// What is left is `means`, and with `deviations`, `predict`.
  void release_memory(bool deviations);

  /// Adds observations that are free of noise, and keeps the hyperparameters.
  void condition_on(const Matrix& inputs, const Vector& values);

 private:
  [[nodiscard]] Matrix scaled(const Matrix& inputs) const;
  [[nodiscard]] Matrix trend_terms(const Matrix& scaled) const;
  [[nodiscard]] Matrix trend_covariances(const Matrix& terms) const;
  [[nodiscard]] double trend_variance(const Vector& terms) const;
  void set_inputs(Matrix scaled);
  [[nodiscard]] Eigen::ArrayXd squared_differences(Index input, double to, Index first_row) const;
  [[nodiscard]] Eigen::ArrayXd distances(const Vector& to, Index first_row = 0) const;
  [[nodiscard]] Eigen::ArrayXd correlations(const Vector& to, Index first_row = 0) const;
  [[nodiscard]] double share(Index input) const;
  [[nodiscard]] double variance(Index part) const;
  [[nodiscard]] bool condition();
  [[nodiscard]] double negative_log_posterior(Vector& gradient, Matrix* by_turn);
  [[nodiscard]] Matrix turn_gradient(const Matrix& precision) const;
  void add_smooth_gradient(Index row, const Eigen::ArrayXd& pulls, Vector& gradient) const;

  std::vector<bool> categorical_;
  bool smooth_;
  // 1 for each ordered input, and 0 for a category.
  Vector ordered_;
  TurnedFrame frame_;
  Vector centre_;
  Vector extent_;
  double offset_;
  double scale_;
  Matrix inputs_;
  Vector values_;
  Index observed_;
  Matrix terms_;
  Matrix trend_;

  Vector hyperparameters_;
  double evidence_ = 0;
  // What `condition` derives from the above. The matrices are lower triangles.
  Vector inverse_squares_;
  Matrix matern_;
  Matrix decay_;
  Matrix factor_;
  double constant_mean_ = 0;
  Vector weights_;
};

class Domain;

/// For `GaussianProcess::Data`.
[[nodiscard]] std::vector<bool> categorical_axes(const Domain& domain);
/// The places of the others.
[[nodiscard]] std::vector<Index> ordered_axes(const Domain& domain);

}  // namespace chronofleet::detail
