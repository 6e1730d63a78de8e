#pragma once

// What `estimate` and `calibrate` both say and draw of their data.

#include "analysis/fit/fit_quality.hpp"
#include "report/figures.hpp"

namespace chronofleet::detail {

/// Sets the summary's "outliers", "time_shift", "offsets" and "noise_model", and warns of rows that
/// were left out. With no `misfit` there is no fit yet, and they are empty.
void summarise_data(const Misfit* misfit, const FitQuality& quality, Table& summary,
                    List& warnings);

/// For a table of estimates: the name, value and error of each shift and offset.
[[nodiscard]] std::vector<std::vector<std::string>> nuisance_rows(const Table& summary);
/// A line on correlated noise, if there is any.
[[nodiscard]] std::string describe_noise(const Table& summary);

/// The curves "autocorrelations": of each target's residuals, and of the noise that is assumed.
[[nodiscard]] std::vector<Curves> autocorrelation_curves(const Misfit& misfit,
                                                         const FitQuality& quality);

/// The output's name, with its file if an earlier target of the recording has that name too.
[[nodiscard]] std::string name_in(const Recording& recording, const Target& target);

}  // namespace chronofleet::detail
