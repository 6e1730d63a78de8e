#include "exec/checkpoint.hpp"

#include <unistd.h>

#include <fstream>
#include <iomanip>

#include "exec/models/file_use.hpp"

namespace chronofleet::detail {

namespace fs = std::filesystem;

namespace {

fs::path superseded(const fs::path& shelf) { return shelf.string() + ".old"; }

}  // namespace

fs::path checkpoint_shelf(const fs::path& trials, std::int64_t number) {
  return trials / checkpoints_folder / std::to_string(number);
}

// In two steps, since network file systems cannot exchange two names.
void replace_shelf(const fs::path& shelf, const fs::path& fresh) {
  if (recover_shelf(shelf)) {
    fs::remove_all(superseded(shelf));
    fs::rename(shelf, superseded(shelf));
  }
  fs::rename(fresh, shelf);
  fs::remove_all(superseded(shelf));
}

bool recover_shelf(const fs::path& shelf) {
  std::error_code error;
  if (fs::exists(shelf, error)) return true;
  fs::rename(superseded(shelf), shelf, error);
  return !error;
}

Checkpoint::Checkpoint(const fs::path& shelf, const std::string& owner, const fs::path& directory) {
  recover_shelf(shelf);
  for (int count = 1; fs::exists(dir_ = shelf / std::to_string(count)); ++count) {
    if (!belongs_to(owner, directory)) continue;
    continued_ = !fs::is_empty(dir_);
    return;
  }
  files_ = {};
  fs::create_directories(shelf);
  if (!(std::ofstream(label()) << owner << '\n' << std::flush))
    throw std::system_error(errno, std::generic_category(), label());
  fs::create_directory(dir_);
}

Checkpoint::~Checkpoint() {
  if (rmdir(dir_.c_str()) != 0) return;
  unlink(label().c_str());
  rmdir(dir_.parent_path().c_str());
}

bool Checkpoint::belongs_to(const std::string& owner, const fs::path& directory) {
  files_ = {};
  std::ifstream words(label());
  std::string hash;
  if (!(words >> hash) || hash != owner) return false;
  for (std::string name; words >> hash >> std::quoted(name);) files_.set(name, hash);
  return FileUse::changed_since(files_, directory, true).empty();
}

void Checkpoint::rests_on(const std::string& name, const std::string& hash) {
  const Value* known = files_.find(name);
  if (hash == FileUse::written ? known == nullptr || *known == hash : known != nullptr) return;
  files_.set(name, hash);
  std::ofstream(label(), std::ios::app) << hash << ' ' << std::quoted(name) << '\n';
}

}  // namespace chronofleet::detail
