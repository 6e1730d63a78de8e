#pragma once

#include "store/reader.hpp"

namespace chronofleet::detail {

/// The output on which a study's histories are compared: `along` if that is given. It is empty if
/// the model returns its time, or no ascending array that keeps its values, or its ends, in every
/// run.
[[nodiscard]] std::string find_abscissa(const StoreReader& store, const std::string& along);

}  // namespace chronofleet::detail
