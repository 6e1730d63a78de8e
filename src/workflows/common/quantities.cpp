#include "workflows/common/quantities.hpp"

#include "numerics/quantile.hpp"

namespace chronofleet::detail {

Value entry_of(const Value& table, std::string_view key) {
  return table.is_table() && table.table().contains(key) ? table.table().at(key) : Value();
}

Table table_in(const Value& table, std::string_view key) {
  const Value entry = entry_of(table, key);
  return entry.is_table() ? entry.table() : Table();
}

Named<Quantity> quantities_of_best(const Table& summary) {
  const Value best = entry_of(summary, "best");
  const Value errors = entry_of(summary, "stderr");
  Named<Quantity> found;
  for (const auto& [name, value] : table_in(best, "params")) {
    Quantity quantity{value};
    if (const Value error = entry_of(errors, name); error.is_number() && value.is_number()) {
      const double margin = normal_quantile(0.975) * error.number();
      quantity.interval = List{value.number() - margin, value.number() + margin};
    }
    found.set(name, std::move(quantity));
  }
  if (best.is_table()) found.set("best objective", {entry_of(best, "objective")});
  return found;
}

}  // namespace chronofleet::detail
