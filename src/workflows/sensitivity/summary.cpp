#include "workflows/sensitivity/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "analysis/sensitivity/radial_design.hpp"
#include "core/names.hpp"
#include "study/plan/study_table.hpp"

namespace chronofleet::detail {
namespace {

constexpr double useful_margin = 0.1;
constexpr double least_support = 30;
constexpr double least_r2 = 0.9;

// The rows' part of the variance is uncertain as that of a normal sample, which moves a share S by
// at most S (1 - S) times as much.
SobolIndex with_rows_error(SobolIndex index, double effective_rows) {
  if (effective_rows == 0) return index;
  const double share = std::clamp(index.value, 0.0, 1.0);
  const double error = 2 * std::sqrt(2 / effective_rows) * share * (1 - share);
  index.low = index.value - std::hypot(index.value - index.low, error);
  index.high = index.value + std::hypot(index.high - index.value, error);
  return index;
}

}  // namespace

void SensitivitySummary::add(const std::string& output, const SobolIndices& indices) {
  double margin = 0;
  const auto put = [&](const std::vector<SobolIndex>& shares, Table& values, Table& intervals) {
    Table value;
    Table interval;
    for (std::size_t i = 0; i < shares.size(); ++i) {
      const std::string& name = domain_.axes()[i].name();
      value.set(name, shares[i].value);
      const SobolIndex wide = with_rows_error(shares[i], effective_rows_);
      interval.set(name, List{wide.low, wide.high});
      margin = std::max(margin, (shares[i].high - shares[i].low) / 2);
    }
    values.set(output, std::move(value));
    intervals.set(output, std::move(interval));
  };
  put(indices.first, first_, first_ci_);
  put(indices.total, total_, total_ci_);
  widest_ = std::max(widest_, margin);
  if (margin > useful_margin) wide_.push_back(output);
  if (indices.support < least_support) thinly_supported_.push_back(output);
  for (const std::size_t axis : indices.clustered) {
    const std::string& name = domain_.axes()[axis].name();
    if (std::ranges::count(clustered_in_, name) == 0) clustered_in_.push_back(name);
  }
}

void SensitivitySummary::add(const std::string& output, const SurrogateIndices& found) {
  add(output, found.indices);
  validation_.set(output, Table{{"r2", found.r2}, {"rmse", found.rmse}});
  kinds_.set(output, std::string(name_of(found.kind)));
  if (found.r2 < least_r2) poorly_fitted_.push_back(fmt::format("{} ({:.2f})", output, found.r2));
}

void SensitivitySummary::write(std::int64_t ended, Table& summary, List& warnings) const {
  summary.set("first", first_);
  summary.set("total", total_);
  summary.set("first_ci", first_ci_);
  summary.set("total_ci", total_ci_);
  summary.set("constant", constant_);
  if (by_surrogate_) {
    summary.set("validation", validation_);
    summary.set("surrogate", kinds_);
    warn_of_surrogates(ended, warnings);
  } else {
    warn_of_direct(ended, warnings);
  }
  if (first_.empty() && scarce_.empty() && !constant_.empty())
    warnings.emplace_back("No output varies. Check that the model reads these parameters.");
  if (!clustered_in_.empty()) {
    warnings.emplace_back(fmt::format(
        "The runs with no result cluster at certain values of {}; the export shows where. The "
        "indices describe only the region where the model runs, and may be biased. Mend the "
        "model, or narrow the ranges.",
        join_words(clustered_in_)));
  }
}

void SensitivitySummary::warn_of_direct(std::int64_t ended, List& warnings) const {
  const std::int64_t size = RadialDesign::group_size(domain_.dimensions());
  const auto remedy = [&](double factor) {
    const auto groups = static_cast<double>(ended) / static_cast<double>(size);
    const auto wanted = std::bit_ceil(static_cast<std::uint64_t>(std::max(128.0, factor * groups)));
    return fmt::format("Resume with --trials {}, or for a costly model use surrogate = true.",
                       static_cast<std::int64_t>(wanted) * size);
  };
  if (!scarce_.empty()) {
    warnings.emplace_back(
        fmt::format("Too few runs give {} for any index: that takes {} whole groups of {} runs. {}",
                    join_words(scarce_), fewest_groups, size, remedy(2)));
  }
  if (!wide_.empty()) {
    warnings.emplace_back(
        fmt::format("Too few runs to rank the parameters for {}: the intervals reach ±{:.2f}. {}",
                    join_words(wide_), widest_, remedy(std::pow(widest_ / useful_margin, 2))));
  }
  if (!thinly_supported_.empty()) {
    warnings.emplace_back(fmt::format(
        "A few runs carry the variance of {}, so the intervals may be too narrow. Run more "
        "trials; if the values span orders of magnitude, return their logarithm.",
        join_words(thinly_supported_)));
  }
}

void SensitivitySummary::warn_of_surrogates(std::int64_t ended, List& warnings) const {
  const std::int64_t fewest = fewest_runs(domain_.dimensions());
  if (!scarce_.empty()) {
    warnings.emplace_back(fmt::format(
        "Too few runs give {} to validate a surrogate: that takes {}. Resume with --trials {}.",
        join_words(scarce_), fewest, std::max(5 * fewest, 2 * ended)));
  }
  if (!poorly_fitted_.empty()) {
    warnings.emplace_back(fmt::format(
        "The surrogate is poor, with R² below {}, for {}. Rely on the intervals alone. Resume with "
        "more trials; a rough or random output needs a study without 'surrogate'.",
        least_r2, join_words(poorly_fitted_)));
  }
}

}  // namespace chronofleet::detail
