#include "workflows/estimate/figures.hpp"

#include "numerics/time_series.hpp"
#include "workflows/common/fit_answer.hpp"

namespace chronofleet::detail {
namespace {

Series as_series(const Vector& values) { return {values.begin(), values.end()}; }

Series places_of(const Target& target, const TargetRows& rows) {
  if (!target.abscissas.empty()) return as_series(as_vector(target.abscissas)(rows));
  Series places;
  for (const Index row : rows)
    places.push_back(static_cast<double>(target.positions[static_cast<std::size_t>(row)]));
  return places;
}

}  // namespace

Figures fit_figures(const Misfit& misfit, const FitQuality& quality, std::int64_t first,
                    const ReadOutputs& read) {
  std::vector<Curves> fits;
  std::vector<Curves> models;
  std::vector<Curves> outliers;
  Outputs outputs;
  for (const Misfit::Part& part : misfit.parts()) {
    if (part.target == 0) outputs = read(first + static_cast<std::int64_t>(part.recording));
    const Recording& recording = *misfit.recordings()[part.recording];
    const Comparison& comparison = quality.comparisons[part.recording];
    const Target& target = misfit.target(part);
    const TargetRows rows = misfit.rows(part);
    const bool timed = !target.abscissas.empty();
    const Table labels{{"output", name_in(recording, target)},
                       {"experiment", target.experiment},
                       {"abscissa", target.along}};
    const Series measured = as_series(as_vector(target.values)(rows));
    const Series misses = as_series(comparison.misses[part.target]);
    const Series sigmas = as_series(target.precisions(rows).cwiseInverse());
    Named<std::span<const double>> values{{"measured", measured}, {"residual", misses}};
    if (!target.sigmas.empty()) values.set("sigma", sigmas);
    fits.emplace_back(labels, timed, places_of(target, rows), values);

    // The model is drawn as the sensor would have seen it.
    const double offset = offset_of(recording, comparison, target.name);
    if (const TargetRows& wild = misfit.treatment(part).outliers; !wild.empty()) {
      const Series in_place = as_series(
          Predictor(target, outputs, recording.shift_bounds).at(wild, comparison.shift).array() +
          offset);
      outliers.push_back({labels, timed, places_of(target, wild), {{"values", in_place}}});
    }
    const auto* history = std::get_if<Series>(outputs.find(target.name));
    const Series* places = history == nullptr || target.along.empty()
                               ? nullptr
                               : times_of(outputs, *history, target.along);
    if (places == nullptr || places->size() < 2) continue;
    const Series moved = as_series(as_vector(*history).array() + offset);
    models.push_back({labels,
                      true,
                      as_series(as_vector(*places).array() + comparison.shift),
                      {{"values", moved}}});
  }
  return {.curves = {{"fits", std::move(fits)},
                     {"models", std::move(models)},
                     {"outliers", std::move(outliers)},
                     {"autocorrelations", autocorrelation_curves(misfit, quality)}}};
}

}  // namespace chronofleet::detail
