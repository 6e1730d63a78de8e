#include "analysis/reliability/tail_density.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "analysis/surrogates/matrices.hpp"

namespace chronofleet::detail {

TailDensity::TailDensity(const Table& stored) {
  for (const Value& entry : stored.at("gaussians").list()) {
    const List& parts = entry.list();
    gaussians_.push_back({parts.at(0).number(), read_vector(parts.at(1)), parts.at(2).number()});
  }
  if (!stored.contains("mixture")) return;
  fitted_.emplace(
      Fitted{stored.at("share").number(),
             read_matrix(stored.at("basis"), gaussians_.at(0).centre.size()).transpose(),
             Mixture(stored.at("mixture").list()), stored.at("rest").number()});
}

Table TailDensity::to_table() const {
  List gaussians;
  for (const auto& [share, centre, spread] : gaussians_)
    gaussians.emplace_back(List{share, write_vector(centre), spread});
  if (!fitted_) return {{"gaussians", gaussians}};
  return {{"gaussians", gaussians},
          {"share", fitted_->share},
          {"basis", write_matrix(fitted_->basis.transpose())},
          {"mixture", fitted_->mixture.to_list()},
          {"rest", fitted_->rest}};
}

Vector TailDensity::draw(std::vector<double> unit, Random& random) const {
  double place = unit.front();
  unit.erase(unit.begin());
  Vector white = as_vector(unit).unaryExpr(&normal_quantile);
  for (const Gaussian& gaussian : gaussians_) {
    place -= gaussian.share;
    if (place >= 0 && (fitted_ || &gaussian != &gaussians_.back())) continue;
    // A reflection turns the first coordinate, which is the most evenly spread, to the centre.
    const Vector mirror =
        gaussian.centre.isZero(0)
            ? gaussian.centre
            : Vector((gaussian.centre.normalized() - Vector::Unit(white.size(), 0)).normalized());
    return gaussian.centre + gaussian.spread * (white - 2 * mirror.dot(white) * mirror);
  }
  const auto& [share, basis, mixture, rest] = fitted_.value();
  unit.resize(static_cast<std::size_t>(basis.cols()));
  unit.push_back(std::min(place / share, 1.0));
  for (double& x : white) x = rest * random.normal();
  const std::vector<double> inside = mixture.draw(unit, random);
  return white + basis * (as_vector(inside) - basis.transpose() * white);
}

double TailDensity::ratio(const Gaussian& gaussian, const Vector& scores) {
  const double squares =
      (scores - gaussian.centre).squaredNorm() / (gaussian.spread * gaussian.spread);
  const double volume = static_cast<double>(scores.size()) * std::log(gaussian.spread);
  return gaussian.share * std::exp(std::min((scores.squaredNorm() - squares) / 2 - volume, 300.0));
}

double TailDensity::ratio(const Vector& scores) const {
  double sum = 0;
  for (const Gaussian& gaussian : gaussians_) sum += ratio(gaussian, scores);
  if (!fitted_) return sum;
  const auto& [share, basis, mixture, rest] = *fitted_;
  const Vector inside = basis.transpose() * scores;
  const double across = scores.squaredNorm() - inside.squaredNorm();
  const auto size = static_cast<double>(inside.size());
  const double logarithm =
      mixture.log_density({inside.data(), static_cast<std::size_t>(inside.size())}) +
      (inside.squaredNorm() + size * std::log(2 * std::numbers::pi)) / 2 +
      across * (1 - 1 / (rest * rest)) / 2 -
      (static_cast<double>(scores.size()) - size) * std::log(rest);
  return sum + share * std::exp(std::min(logarithm, 300.0));
}

}  // namespace chronofleet::detail
