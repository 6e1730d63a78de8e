#include "study/study_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "store/schema.hpp"
#include "study/plan/study_table.hpp"
#include "study/workflow_kind.hpp"

namespace chronofleet::detail {

namespace fs = std::filesystem;

constexpr std::array folders_of_files{trials_folder, earlier_folder, strays_folder};
constexpr std::string_view link_prefix = ".trials-";

namespace {

void remove_links(const Folder& folder, const std::string& but = {}) {
  std::error_code ignored;
  for (const fs::path& entry : fs::directory_iterator(folder.pinned(), ignored)) {
    const std::string name = entry.filename();
    if (name != but && name.starts_with(link_prefix) &&
        fs::read_symlink(entry, ignored) == trials_folder)
      fs::remove(entry, ignored);
  }
}

}  // namespace

fs::path timed_folder(const std::string& name) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 32> stamp{};
  (void)std::strftime(stamp.data(), stamp.size(), "%Y%m%d-%H%M%S", localtime_r(&now, &local));
  const std::string stem = fmt::format("runs/{}-{}", name, stamp.data());
  fs::path folder = stem;
  for (int count = 2; fs::exists(folder); ++count) folder = fmt::format("{}-{}", stem, count);
  return fs::absolute(folder);
}

TrialsLink::TrialsLink(const Folder& folder, const Landmark& store) : folder_(folder) {
  // A copy of a study has the original's link.
  const std::string name = fmt::format("{}{}", link_prefix, store.inode);
  remove_links(folder, name);
  std::error_code ignored;
  fs::create_directory_symlink(trials_folder, folder / name, ignored);
}

TrialsLink::~TrialsLink() {
  if (std::error_code unknown; !fs::exists(folder_ / trials_folder, unknown)) remove_links(folder_);
}

fs::path TrialsLink::path(const Landmark& store) {
  const fs::path folder = fs::path(store.path).parent_path();
  const fs::path link = folder / fmt::format("{}{}", link_prefix, store.inode);
  std::error_code absent;
  return fs::is_symlink(link, absent) ? link : folder / trials_folder;
}

StudyFolder::StudyFolder(const Plan& plan, const StartOptions& options) {
  const Study& study = plan.study;
  const std::string name = study.source.file.empty() ? workflow_name(study)
                                                     : fs::path(study.source.file).stem().string();
  const bool timed = options.out.empty() && !options.resume;
  // Studies that start in the same second race for one name.
  for (bool made = false; path_.empty() || (timed && !made);) {
    const fs::path wanted = timed                 ? timed_folder(name)
                            : options.out.empty() ? fs::path("runs") / name
                                                  : options.out;
    std::error_code error;
    for (existed_ = fs::absolute(wanted); !fs::exists(existed_, error);)
      existed_ = existed_.parent_path();
    made = fs::create_directories(wanted, error);
    if (error == std::errc::no_space_on_device)
      throw StoreError(
          fmt::format("cannot make {}: the disk is full. Free some space.", wanted.string()));
    if (error)
      throw InputError(fmt::format("cannot make the folder {}: {}. Choose another.",
                                   wanted.string(), error.message()));
    path_ = fs::canonical(wanted);
  }
  folder_.emplace(path_);
  for (const std::string& file :
       std::vector<std::string>{summary_file, report_file, trials_folder, earlier_folder,
                                strays_folder, replays_folder, plan.kind().answer_file()}) {
    if (!file.empty() && !holds_study() && fs::exists(fs::symlink_status(folder() / file))) {
      throw InputError(
          fmt::format("{} already has '{}', which a study would overwrite. Choose another folder.",
                      path_.string(), file));
    }
  }
  existed_ = fs::canonical(existed_);
  lock_.emplace(folder().pinned());
}

bool StudyFolder::holds_study() const { return fs::exists(folder() / store_file); }

bool StudyFolder::holds_trial_files() const {
  return std::ranges::any_of(folders_of_files, [this](const char* name) {
    std::error_code absent;
    return std::any_of(fs::recursive_directory_iterator(folder() / name, absent), {},
                       [](const fs::directory_entry& entry) { return !entry.is_directory(); });
  });
}

fs::path StudyFolder::set_aside() {
  fs::path aside = "refused";
  for (int count = 2; !fs::create_directory(folder() / aside); ++count)
    aside = fmt::format("refused-{}", count);
  std::error_code absent;
  for (const std::string ending : {"", "-wal", "-shm", "-journal"})
    fs::rename(folder() / (store_file + ending), folder() / aside / (store_file + ending), absent);
  for (const char* name : folders_of_files)
    fs::rename(folder() / name, folder() / aside / name, absent);
  remove_links(folder());
  return folder().path() / aside;
}

void StudyFolder::discard() {
  std::error_code ignored;
  for (const char* ending : {"", "-wal", "-shm", "-journal"})
    fs::remove(folder() / (std::string(store_file) + ending), ignored);
  for (const char* name : folders_of_files) fs::remove_all(folder() / name, ignored);
  remove_links(folder());
  fs::remove(folder() / FolderLock::file, ignored);
  lock_.reset();
  if (folder().path() != path_) return;
  for (fs::path empty = path_; empty != existed_ && fs::remove(empty, ignored);)
    empty = empty.parent_path();
}

}  // namespace chronofleet::detail
