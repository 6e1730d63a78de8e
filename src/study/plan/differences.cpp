#include "study/plan/differences.hpp"

#include <algorithm>

#include "core/json.hpp"
#include "study/plan/study_table.hpp"
#include "study/reuse/examples.hpp"

namespace chronofleet::detail {
namespace {

using Keys = std::vector<std::string>;

bool same_cells(const Sheet& a, const Sheet& b, bool by_unit) {
  const auto same_cell = [](const Cell& x, const Cell& y) {
    return x.number == y.number && (x.number || x.missing == y.missing) &&
           (x.number || x.missing || x.text == y.text);
  };
  return std::ranges::equal(a.columns, b.columns, [&](const Column& x, const Column& y) {
    return x.name == y.name && (!by_unit || x.unit == y.unit) &&
           std::ranges::equal(x.cells, y.cells, same_cell);
  });
}

// Samples and stored notes go by position in these.
bool order_matters(const std::string& key) {
  return key == "parameters" || key.ends_with(".uncertain") || key.ends_with(".objectives");
}

void compare(const std::string& key, const Value* a, const Value* b, const Keys& exempt,
             Keys& found) {
  if (std::ranges::count(exempt, key) > 0) return;
  if (a == nullptr || b == nullptr || !a->is_table() || !b->is_table()) {
    // A gap in a target is NaN as given, and null as stored.
    if (a == nullptr || b == nullptr || (*a != *b && to_json(*a) != to_json(*b)))
      found.push_back(key);
    return;
  }
  const std::size_t before = found.size();
  Table both = a->table();
  for (const auto& [name, value] : b->table()) both.set(name, value);
  for (const std::string& name : both.names()) {
    compare(key.empty() ? name : key + "." + name, a->table().find(name), b->table().find(name),
            exempt, found);
  }
  if (found.size() == before && order_matters(key) && a->table().names() != b->table().names())
    found.push_back("the order of the " + (key == "parameters" ? key : "names in " + key));
}

}  // namespace

Keys differences(const Plan& a, const Plan& b) {
  const Value first = to_table(a.study);
  const Value second = to_table(b.study);
  const std::string workflow = workflow_name(a.study);
  Keys exempt{"run", "note", workflow + ".trials"};
  // A file is known by its contents.
  for (const std::string& key : {workflow + ".data", workflow + ".cases", workflow + ".draws"}) {
    const auto path_in = [&](const Value& study) {
      const Table& options = study.table().at(workflow).table();
      return options.at(key.substr(workflow.size() + 1)).is_text();
    };
    if (a.sheets.contains(key) && b.sheets.contains(key))
      exempt.push_back(path_in(first) && path_in(second) ? key : key + ".file");
  }
  Keys found;
  compare("", &first, &second, exempt, found);
  if (a.examples && b.examples && write_examples(*a.examples) != write_examples(*b.examples))
    found.emplace_back("the trials of its data");
  for (const auto& [key, sheet] : b.sheets) {
    if (a.sheets.contains(key) && !same_cells(a.sheets.at(key), sheet, a.converts_cells))
      found.push_back("the contents of " + sheet.file);
  }
  return found;
}

}  // namespace chronofleet::detail
