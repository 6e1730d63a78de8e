#pragma once

#include <iosfwd>

#include "store/reader.hpp"

namespace chronofleet::detail {

void export_csv(const StoreReader& store, std::ostream& out);
void export_json(const StoreReader& store, std::ostream& out);

}  // namespace chronofleet::detail
