#include "convert.hpp"

#include <nanobind/stl/string.h>

#include <chronofleet/error.hpp>
#include <cstring>

#include "core/limits.hpp"

namespace chronofleet::python {

nb::object to_python(std::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

nb::object to_python(const Value& value) {
  if (value.is_boolean()) return nb::bool_(value.boolean());
  if (value.is_integer()) return nb::int_(value.integer());
  if (value.is_number()) return nb::float_(value.number());
  if (value.is_text()) return to_python(std::string_view(value.text()));
  if (value.is_table()) return to_python(value.table());
  if (!value.is_list()) return nb::none();
  nb::list list;
  for (const Value& item : value.list()) list.append(to_python(item));
  return list;
}

nb::dict to_python(const Table& table) {
  nb::dict dict;
  for (const auto& [name, value] : table)
    dict[to_python(std::string_view(name))] = to_python(value);
  return dict;
}

nb::dict to_python(const Outputs& outputs) {
  nb::dict dict;
  for (const auto& [name, output] : outputs) {
    const auto* array = std::get_if<std::vector<double>>(&output);
    dict[to_python(std::string_view(name))] =
        array != nullptr ? nb::object(nb::bytearray(array->data(), array->size() * sizeof(double)))
                         : nb::float_(std::get<double>(output));
  }
  return dict;
}

nb::dict to_python(const TrialRecord& trial) {
  nb::list reports;
  for (const Report& report : trial.reports) {
    nb::dict metrics;
    for (const auto& [name, metric] : report.metrics) metrics[name.c_str()] = metric;
    reports.append(nb::make_tuple(report.step, metrics));
  }
  nb::dict fields = to_python(Table{{"number", trial.number},
                                    {"status", std::string(chronofleet::to_string(trial.status))},
                                    {"params", trial.params},
                                    {"objective", trial.objective ? *trial.objective : Value()},
                                    {"error", trial.error.empty() ? Value() : trial.error},
                                    {"log", trial.log},
                                    {"point", trial.point},
                                    {"seed", trial.seed},
                                    {"attempt", trial.attempt},
                                    {"started", trial.started},
                                    {"seconds", trial.seconds}});
  fields["reports"] = reports;
  fields["_outputs"] = to_python(trial.outputs);
  return fields;
}

namespace {

nb::dict checked_names(nb::handle object) {
  auto names = nb::cast<nb::dict>(object);
  if (names.size() > detail::most_names) {
    throw InputError("a dict has " + std::to_string(names.size()) + " names, and the limit is " +
                     std::to_string(detail::most_names) +
                     ". Give the values as a list or an array.");
  }
  return names;
}

}  // namespace

Value to_value(nb::handle object) {
  if (object.is_none()) return {};
  if (nb::isinstance<nb::bool_>(object)) return nb::cast<bool>(object);
  if (nb::isinstance<nb::int_>(object)) return nb::cast<std::int64_t>(object);
  if (nb::isinstance<nb::float_>(object)) return nb::cast<double>(object);
  if (nb::isinstance<nb::str>(object)) return nb::cast<std::string>(object);
  if (nb::isinstance<nb::list>(object)) {
    List list;
    for (const nb::handle item : object) list.push_back(to_value(item));
    return list;
  }
  Table table;
  for (const auto [name, value] : checked_names(object))
    table.set(nb::cast<std::string>(name), to_value(value));
  return table;
}

Outputs to_outputs(nb::handle object) {
  Outputs outputs;
  for (const auto [name, value] : checked_names(object)) {
    Output output;
    if (nb::isinstance<nb::bytes>(value)) {
      const auto bytes = nb::borrow<nb::bytes>(value);
      auto& array = output.emplace<std::vector<double>>(bytes.size() / sizeof(double));
      if (!array.empty()) std::memcpy(array.data(), bytes.data(), array.size() * sizeof(double));
    } else {
      output = nb::cast<double>(value);
    }
    outputs.set(nb::cast<std::string>(name), std::move(output));
  }
  return outputs;
}

std::string to_string(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

}  // namespace chronofleet::python
