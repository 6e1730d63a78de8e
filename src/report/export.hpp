#pragma once

#include <iosfwd>

#include "store/reader.hpp"

namespace chronofleet::detail {

void tabulate(const StoreReader& store, const std::function<void(const List&)>& visit);
void export_csv(const StoreReader& store, std::ostream& out);
void export_json(const StoreReader& store, std::ostream& out);

}  // namespace chronofleet::detail
