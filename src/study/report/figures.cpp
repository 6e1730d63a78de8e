#include "study/report/figures.hpp"

#include <cmath>

#include "analysis/surrogates/observations.hpp"
#include "analysis/surrogates/surrogate.hpp"
#include "study/workflows/experiments.hpp"

namespace chronofleet::detail {

List fit_figures(const Experiments& experiments, const std::vector<double>& residuals) {
  const auto listed = [](const auto& numbers) { return List(numbers.begin(), numbers.end()); };
  List fits;
  std::size_t next = 0;
  for (std::size_t index = 0; index < experiments.size(); ++index) {
    for (const Target& target : experiments.targets(index)) {
      List misses;
      for (std::size_t i = 0; i < target.values.size(); ++i)
        misses.emplace_back(residuals.at(next++) * (target.sigmas.empty() ? 1 : target.sigmas[i]));
      Table fit{{"output", target.name}, {"experiment", target.experiment}};
      fit.set("time", listed(target.times));
      fit.set("position", listed(target.positions));
      fit.set("measured", listed(target.values));
      fit.set("sigma", listed(target.sigmas));
      fit.set("residual", std::move(misses));
      fits.emplace_back(std::move(fit));
    }
  }
  return fits;
}

List prediction_figures(const Surrogate& surrogate, const std::vector<Example>& examples) {
  constexpr Index most_shown = 300;
  const Domain& domain = surrogate.inputs.domain();
  std::vector<std::string> told;
  List figures;
  for (const auto& [name, observed] : observe(examples, surrogate.validation.names(), told)) {
    const Response& response = surrogate.outputs.at(name);
    if (response.constant()) continue;
    const Index rows = observed.values.rows();
    const Index shown = std::min(rows, most_shown);
    Matrix points(shown, std::ssize(domain.axes()));
    for (Index i = 0; i < shown; ++i) {
      const Index example = observed.rows[static_cast<std::size_t>(i * rows / shown)];
      points.row(i) = as_vector(domain.point(examples[static_cast<std::size_t>(example)].params));
    }
    const Matrix predictions = response.predict(points);
    List actual;
    List predicted;
    List errors;
    for (Index i = 0; i < shown; ++i) {
      // Of an array, each example shows another entry.
      const Index entry = i * observed.values.cols() / shown;
      actual.emplace_back(observed.values(i * rows / shown, entry));
      predicted.emplace_back(predictions(i, entry));
      errors.emplace_back(std::sqrt(response.squared_errors()[i * rows / shown]));
    }
    figures.emplace_back(Table{{"output", name},
                               {"array", observed.array},
                               {"examples", rows},
                               {"actual", actual},
                               {"predicted", predicted},
                               {"error", errors}});
  }
  return figures;
}

}  // namespace chronofleet::detail
