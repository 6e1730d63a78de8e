#pragma once

#include "analysis/fit/noise.hpp"

namespace chronofleet::detail {

/// For each unknown, a factor on its standard error for a drift that the noise model has missed or
/// understated: one that is too weak, or too slow for the record, to show from row to row. All are
/// 1 unless the residuals' slowest waves give evidence of it. It needs 4 values or more.
[[nodiscard]] Vector drift_widening(const NoiseSample& sample, const Noise& noise);

}  // namespace chronofleet::detail
