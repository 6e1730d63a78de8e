#pragma once

#include <iosfwd>

#include "store/reader.hpp"

namespace chronofleet::detail {

/// What the workflow says of the trial's part in the study, such as its experiment.
[[nodiscard]] Table labels_of(const Row& row);

void tabulate(const StoreReader& store, const std::function<void(const List&)>& visit);
void export_csv(const StoreReader& store, std::ostream& out);
void export_json(const StoreReader& store, std::ostream& out);

}  // namespace chronofleet::detail
