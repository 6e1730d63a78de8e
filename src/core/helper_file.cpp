#include "core/helper_file.hpp"

#include <dlfcn.h>

namespace chronofleet::detail {

std::filesystem::path helper_file(std::string_view name) {
  static const std::filesystem::path folder = [] {
    static const char in_this_library = 0;
    Dl_info library{};
    dladdr(&in_this_library, &library);
    return std::filesystem::weakly_canonical(library.dli_fname).parent_path() / "chronofleet";
  }();
  return folder / name;
}

}  // namespace chronofleet::detail
