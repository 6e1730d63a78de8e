#include "exec/models/plugin.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <chronofleet/error.hpp>
#include <fstream>
#include <iterator>

#include "exec/installation.hpp"

namespace chronofleet::detail {

const void* plugin_registry(const std::filesystem::path& file, const std::string& kind) {
  if (std::error_code ignored; !std::filesystem::exists(file, ignored)) {
    throw InputError(
        fmt::format("there is no file {}. Build the plugin, or correct its path.", file.string()));
  }
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw InputError(fmt::format("cannot load the plugin: {}.", dlerror()));
  void* entry = dlsym(library, fmt::format("chronofleet_{}s_v2", kind).c_str());
  if (entry == nullptr) {
    throw InputError(
        fmt::format("{} offers no {} to this version of chronofleet. Add "
                    "CHRONOFLEET_{}(name, Type) to it, and build it again.",
                    file.string(), kind, kind == "task" ? "TASK" : "MODEL"));
  }
  return reinterpret_cast<const void* (*)()>(entry)();
}

std::vector<std::string> built_in_registry_names(const std::string& kind) {
  std::ifstream list(helper_file(kind + "s.txt"));
  return {std::istream_iterator<std::string>(list), {}};
}

}  // namespace chronofleet::detail
