#pragma once

#include <memory>

#include "search/searcher.hpp"

// The searchers that take no notice of results.

namespace chronofleet::detail {

/// Independent draws from the parameters' distributions.
[[nodiscard]] std::unique_ptr<Searcher> random_search(const SearchSetup& setup);

/// Every value of the discrete axes, and as many levels of the others as the budget allows, two at
/// least. Trials that are left over go to a grid of half the spacing.
[[nodiscard]] std::unique_ptr<Searcher> grid_search(const SearchSetup& setup);

}  // namespace chronofleet::detail
