#include "analysis/surrogates/training.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <set>

#include "analysis/surrogates/coverage.hpp"
#include "analysis/surrogates/observations.hpp"
#include "analysis/surrogates/tuning.hpp"
#include "core/interruption.hpp"
#include "core/names.hpp"
#include "core/random.hpp"
#include "numerics/time_series.hpp"

namespace chronofleet::detail {
namespace {

void in_parallel(std::size_t count, std::size_t threads,
                 const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < count; i = next++) {
      check_interruption();
      task(i);
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(count, threads))
    helpers.push_back(std::async(std::launch::async, interrupted_with_us(work)));
  work();
  for (std::future<void>& helper : helpers) {
    while (helper.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready)
      check_interruption();
    helper.get();
  }
}

// An array's figures are over all of its entries, and about its mean history.
Table score(const Response& response, const Observations& observed, const Vector& shares) {
  const Matrix& values = observed.values;
  if (response.constant()) return {{"r2", 1.0}, {"rmse", 0.0}};
  const Matrix centred = values.rowwise() - shares.transpose() * values;
  const double variance = shares.dot(observed.mean_squares(centred));
  const double error = shares.dot(response.squared_errors());
  Table figures{{"r2", 1 - error / variance}, {"rmse", std::sqrt(error)}};
  if (response.logarithmic()) figures.set("scale", "log");
  return figures;
}

// Up to `most` of the values that `score` compares. An array's are about its mean history too,
// whose own rise and fall would make any fit look good.
Table held_out_pairs(const Response& response, const Matrix& values, const Vector& shares,
                     Index most) {
  const Index shown = std::min(values.size(), most);
  Random random(0, 0);
  List actual;
  List predicted;
  for (Index i = 0; i < shown; ++i) {
    // One from each stretch. An even stride could meet the same entry of every row.
    const Index first = i * values.size() / shown;
    const auto length = static_cast<std::uint64_t>((i + 1) * values.size() / shown - first);
    const Index place = first + static_cast<Index>(random.below(length));
    const Index row = place / values.cols();
    const Index entry = place % values.cols();
    const double origin = response.array() ? shares.dot(values.col(entry)) : 0;
    actual.emplace_back(values(row, entry) - origin);
    predicted.emplace_back(response.held_out(row, entry) - origin);
  }
  return {{"array", response.array()},
          {"count", values.size()},
          {"actual", std::move(actual)},
          {"predicted", std::move(predicted)}};
}

void warn_of_poor_fits(const Table& validation, SurrogateKind kind,
                       std::vector<std::string>& warnings) {
  std::vector<std::string> poor;
  for (const auto& [name, figures] : validation) {
    if (const double r2 = figures.table().at("r2").number(); !(r2 >= surrogate_tuning.poor_r2))
      poor.push_back(fmt::format("{} (R² {:.2f})", name, r2));
  }
  if (poor.empty()) return;
  warnings.push_back(fmt::format(
      "The fit is poor for {:.500}: do not rely on it there. Add trials or narrow the ranges{}. A "
      "noisy output, or one with jumps, may never fit well.",
      join_words(poor), kind == SurrogateKind::gp ? "" : ", or try kind = \"gp\""));
}

void warn_of_few_values(const Domain& domain, const Matrix& points,
                        std::vector<std::string>& warnings) {
  std::vector<std::string> few;
  for (Index j = 0; const Axis& axis : domain.axes()) {
    const Vector along = points.col(j++);
    const auto count = std::ssize(std::set<double>(along.begin(), along.end()));
    if (axis.ordered() && count != axis.count() && count <= 5 && 2 * count <= points.rows())
      few.push_back(fmt::format("{} ({})", axis.name(), counted(count, "value")));
  }
  if (few.empty()) return;
  warnings.push_back(fmt::format(
      "The trials have few values of {:.500}, so the validation says nothing of those between.",
      join_words(few)));
}

}  // namespace

Training train_surrogate(SurrogateInputs inputs, const std::vector<Example>& examples,
                         const TrainingOptions& options, std::vector<std::string>& warnings) {
  Surrogate surrogate{std::move(inputs)};
  const Domain& domain = surrogate.inputs.domain();
  Matrix points(std::ssize(examples), std::ssize(domain.axes()));
  Rows candidates;
  for (const Example& example : examples) {
    points.row(std::ssize(candidates)) = as_vector(domain.point(example.params));
    candidates.push_back(example.point);
  }
  const bool varies = points.cols() > 0;
  const Rows groups =
      options.near_copies && varies ? cross_validation_groups(points, candidates) : Rows();
  const Vector shares =
      options.crowded && varies
          ? voronoi_weights(domain, points,
                            surrogate.inputs.sample(surrogate_tuning.voronoi_points))
          : Vector::Ones(points.rows());

  const Named<Observations> observed = observe(examples, options.outputs, options.along, warnings);
  const std::vector<std::string> names = observed.names();
  std::vector<Response> responses(names.size());
  // From the end, where models tend to list their arrays, which take longest.
  in_parallel(names.size(), options.threads, [&](std::size_t turn) {
    const std::size_t i = names.size() - 1 - turn;
    const Observations& own = observed.at(names[i]);
    FitOptions fit = options.fit;
    for (const Index row : groups.empty() ? Rows() : own.rows)
      fit.groups.push_back(groups[static_cast<std::size_t>(row)]);
    responses[i] = Response(domain, pick(points, own.rows), own, fit);
  });
  Table held_out;
  for (std::size_t i = 0; const auto& [name, own] : observed) {
    Response& response = responses[i++];
    Vector weights = shares(own.rows);
    weights /= weights.sum();
    if (name != clock_of(examples.front().outputs, options.along) || !response.constant())
      surrogate.validation.set(name, score(response, own, weights));
    if (!response.constant()) {
      const Index most = std::min(surrogate_tuning.max_pairs_of_output,
                                  surrogate_tuning.max_pairs / std::ssize(names));
      held_out.set(name, held_out_pairs(response, own.values, weights, most));
    }
    if (own.rows.size() < examples.size()) {
      surrogate.partial.set(
          name, static_cast<double>(own.rows.size()) / static_cast<double>(examples.size()));
    }
    surrogate.outputs.set(name, std::move(response));
  }
  warn_of_poor_fits(surrogate.validation, options.fit.kind, warnings);
  warn_of_few_values(domain, points, warnings);
  return {std::move(surrogate), std::move(held_out)};
}

}  // namespace chronofleet::detail
