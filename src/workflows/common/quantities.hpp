#pragma once

#include "study/workflow_kind.hpp"

namespace chronofleet::detail {

/// Null unless `table` is a table that has `key`. An older or unfinished study may lack any.
[[nodiscard]] Value entry_of(const Value& table, std::string_view key);
/// That entry if it is a table, and otherwise an empty one.
[[nodiscard]] Table table_in(const Value& table, std::string_view key);

/// The parameters of the summary's "best", with any standard errors, and its objective.
[[nodiscard]] Named<Quantity> quantities_of_best(const Table& summary);

}  // namespace chronofleet::detail
