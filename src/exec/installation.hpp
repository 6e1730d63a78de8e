#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace chronofleet::detail {

/// One of our own helper files: "keeper", "worker", "models.so" and so on. They sit in a folder
/// beside this library, in a build tree, an installation and a wheel alike.
[[nodiscard]] std::filesystem::path helper_file(std::string_view name);

/// The Python that runs Python models: the one that we are running in, or else CHRONOFLEET_PYTHON,
/// or else the one that we were built for. Throws InputError if we were built without Python.
[[nodiscard]] std::string python_interpreter();

/// Called once, as the extension module loads.
void running_in_python(std::string interpreter);

}  // namespace chronofleet::detail
