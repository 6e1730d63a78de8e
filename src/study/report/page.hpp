#pragma once

#include "report/html.hpp"

namespace chronofleet::detail {

/// Reads the trials of a study with this summary and these `Workflow::figures`.
[[nodiscard]] Page gather_page(Result result, Table figures);

/// Of the study as it stands, finished or not. Throws InputError.
[[nodiscard]] Page gather_page(const std::filesystem::path& dir);

}  // namespace chronofleet::detail
