#include <cmath>
#include <mutex>
#include <optional>

#include "analysis/surrogates/kinds.hpp"
#include "analysis/surrogates/matrices.hpp"
#include "numerics/gaussian_process.hpp"

namespace chronofleet::detail {
namespace {

// The tuning constants of kriging.
struct KrigingTuning {
  int quick_tuned_rows = 120;  // Each evaluation of the likelihood is O(n³),
  int max_tuned_rows = 300;    // so hyperparameters see only some points.
  int quick_evaluations = 30;  // Enough for a rough optimum.
  int evaluations = 80;        // For each of the two covariances.
  int quick_rows = 400;        // The model is conditioned on these,
  int max_rows = 1000;         // which bounds its file and its memory.
  int warm_start_rows = 20;    // For each axis; with fewer, a warm start leaks.
  int fold_evaluations = 20;   // A fold starts from the whole fit's optimum.
};
constexpr KrigingTuning kriging_tuning;

using Data = GaussianProcess::Data;

Data subset(const Data& data, const Rows& rows) {
  return {pick(data.inputs, rows), data.values(rows), data.categorical, data.smooth};
}

struct Covariance {
  bool smooth = false;
  Vector hyperparameters{};
};

GaussianProcess conditioned(Data data, const Covariance& kernel) {
  data.smooth = kernel.smooth;
  return GaussianProcess(data, kernel.hyperparameters, 1);
}

// A Gaussian process as a surrogate (Sacks et al., 1989).
class Kriging final : public Regression {
 public:
  Kriging(Data data, Covariance kernel)
      : data_(std::move(data)), kernel_(std::move(kernel)), process_(conditioned(data_, kernel_)) {
    process_.release_memory(false);
  }

  [[nodiscard]] Vector predict(const Matrix& points) const override {
    return process_.means(points);
  }

  [[nodiscard]] Vector deviation(const Matrix& points) const override {
    std::call_once(once_,
                   [this] { whole_.emplace(conditioned(data_, kernel_)).release_memory(true); });
    constexpr Index at_a_time = 512;
    Vector result(points.rows());
    for (Index i = 0; i < points.rows();) {
      const Matrix block = points.middleRows(i, std::min(at_a_time, points.rows() - i));
      for (const auto& prediction : whole_->predict(block))
        result(i++) = std::hypot(prediction.deviation, whole_->noise());
    }
    return result;
  }

  [[nodiscard]] Table to_table() const override {
    return {{"kind", "gp"},
            {"covariance", kernel_.smooth ? "product" : "matern"},
            {"hyperparameters", write_vector(kernel_.hyperparameters)},
            {"points", write_matrix(data_.inputs)},
            {"values", write_vector(data_.values)}};
  }

 private:
  Data data_;
  Covariance kernel_;
  GaussianProcess process_;
  // It takes O(n²) memory, and few callers want deviations.
  mutable std::once_flag once_;
  mutable std::optional<GaussianProcess> whole_;
};

// The covariance with more evidence.
Covariance fit_covariance(Data data, int evaluations) {
  data.smooth = false;
  const GaussianProcess rough(data, {}, evaluations);
  data.smooth = true;
  const GaussianProcess smooth(data, {}, evaluations);
  const bool better = smooth.evidence() > rough.evidence();
  return {better, (better ? smooth : rough).hyperparameters()};
}

Vector kriging_leave_one_out(const Data& data, const Rows& kept, const Covariance& kernel) {
  const GaussianProcess process = conditioned(subset(data, kept), kernel);
  Vector predictions =
      std::ssize(kept) < data.values.size() ? process.means(data.inputs) : data.values;
  predictions(kept) = data.values(kept) - process.leave_one_out_errors();
  return predictions;
}

}  // namespace

Fit fit_kriging(const Domain& domain, const Matrix& points, const Vector& values,
                const FitOptions& options) {
  const Index count = values.size();
  const Index most_tuned =
      options.quick ? kriging_tuning.quick_tuned_rows : kriging_tuning.max_tuned_rows;
  const int evaluations =
      options.quick ? kriging_tuning.quick_evaluations : kriging_tuning.evaluations;
  const Data data{points, values, categorical_axes(domain)};
  const Covariance kernel =
      fit_covariance(subset(data, rows_outside(-1, 1, count, most_tuned)), evaluations);
  const Rows kept = farthest_point_rows(
      points, options.quick ? kriging_tuning.quick_rows : kriging_tuning.max_rows);
  Fit fit{std::make_shared<Kriging>(subset(data, kept), kernel)};
  if (!options.validate) return fit;
  if (options.quick) return {fit.model, kriging_leave_one_out(data, kept, kernel)};

  // Each fold has hyperparameters of its own. With few points, even where their search starts
  // would give the fold's values away.
  const bool afresh = count < kriging_tuning.warm_start_rows * points.cols();
  const Index folds = count >= 2 * most_tuned ? 2 : std::min<Index>(count, count < 60 ? 10 : 5);
  fit.held_out = held_out_by_folds(count, folds, [&](Index fold) {
    Data rest = subset(data, rows_outside(fold, folds, count, most_tuned));
    rest.smooth = kernel.smooth;
    const Covariance own =
        afresh ? fit_covariance(rest, evaluations)
               : Covariance{kernel.smooth, GaussianProcess(rest, kernel.hyperparameters,
                                                           kriging_tuning.fold_evaluations)
                                               .hyperparameters()};
    return kriging_leave_one_out(data, kept, own);
  });
  return fit;
}

std::shared_ptr<const Regression> read_kriging(const Domain& domain, const Table& table) {
  const auto inputs = static_cast<Index>(domain.dimensions());
  const std::string& covariance = table.at("covariance").text();
  const bool smooth = covariance == "product";
  const Matrix points = read_matrix(table.at("points"), inputs);
  if (points.size() == 0 || (!smooth && covariance != "matern"))
    throw std::invalid_argument("a Gaussian process lacks its points or its covariance");
  const Vector values = read_vector(table.at("values"), points.rows());
  const Vector tuned = read_vector(table.at("hyperparameters"), (smooth ? 2 : 1) * inputs + 3);
  return std::make_shared<Kriging>(Data{points, values, categorical_axes(domain)},
                                   Covariance{smooth, tuned});
}

}  // namespace chronofleet::detail
