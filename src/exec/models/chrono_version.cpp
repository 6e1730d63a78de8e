#include "exec/models/chrono_version.hpp"

#include <link.h>

#include <fstream>
#include <iomanip>

namespace chronofleet::detail {

namespace fs = std::filesystem;

// Chrono's library has no function that says it.
std::string chrono_version_of(const fs::path& file) {
  std::error_code ignored;
  for (fs::path folder = fs::weakly_canonical(file, ignored); folder.has_relative_path();) {
    folder = folder.parent_path();
    for (const char* name : {"include/chrono/ChVersion.h", "chrono/ChVersion.h"}) {
      std::ifstream header(folder / name);
      for (std::string before, word; header >> word; before = word) {
        if (before == "#define" && word == "CHRONO_VERSION" && header >> std::quoted(word))
          return word;
      }
    }
  }
  return {};
}

std::string loaded_chrono_version() {
  std::string library;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* found) {
        const bool is_core =
            fs::path(object->dlpi_name).filename().string().starts_with("libChrono_core");
        if (is_core) *static_cast<std::string*>(found) = object->dlpi_name;
        return is_core ? 1 : 0;
      },
      &library);
  return library.empty() ? "" : chrono_version_of(library);
}

}  // namespace chronofleet::detail
