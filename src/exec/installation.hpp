#pragma once

#include <string>

#include "core/helper_file.hpp"

namespace chronofleet::detail {

/// The Python that runs Python models: the one that we are running in, or else CHRONOFLEET_PYTHON,
/// or else the one that we were built for. Throws InputError if we were built without Python.
[[nodiscard]] std::string python_interpreter();

/// Called once, as the extension module loads.
void running_in_python(std::string interpreter);

}  // namespace chronofleet::detail
