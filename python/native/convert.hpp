#pragma once

#include <nanobind/nanobind.h>

#include <chronofleet/record.hpp>
#include <string_view>

namespace chronofleet::python {

namespace nb = nanobind;

/// Bytes that are not UTF-8, as in a log cut at any point, become U+FFFD.
[[nodiscard]] nb::object to_python(std::string_view text);
[[nodiscard]] nb::object to_python(const Value& value);
[[nodiscard]] nb::dict to_python(const Table& table);
/// Each array becomes a bytearray of doubles, which NumPy can view.
[[nodiscard]] nb::dict to_python(const Outputs& outputs);

/// The fields of the package's TrialRecord.
[[nodiscard]] nb::dict to_python(const TrialRecord& trial);

/// From None, bool, int, float, str, list and dict alone; the package converts everything else.
[[nodiscard]] Value to_value(nb::handle object);
/// From a dict of floats, and of bytes that hold doubles.
[[nodiscard]] Outputs to_outputs(nb::handle object);
[[nodiscard]] std::string to_string(const nb::bytes& bytes);

void bind_environments(nb::module_& module);
void bind_robots(nb::module_& module);
void bind_soil(nb::module_& module);
void bind_stray_files(nb::module_& module);
void bind_studies(nb::module_& module);
void bind_surrogates(nb::module_& module);
void bind_worker(nb::module_& module);

}  // namespace chronofleet::python
