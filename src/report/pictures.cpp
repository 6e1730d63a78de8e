#include "report/pictures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chronofleet/named.hpp>
#include <fstream>
#include <sstream>

#include "core/names.hpp"
#include "core/thinning.hpp"

namespace chronofleet::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_pictures = 12;
constexpr std::size_t most_of_a_trial = 3;
constexpr std::size_t most_picture_bytes = 1'500'000;
// One screenshot is worth a part of the table.
constexpr std::size_t most_bytes_alone = 3'000'000;
constexpr std::size_t most_folders_read = 128;
constexpr std::size_t most_files_of_a_folder = 2000;

std::string type_of(const fs::path& file) {
  static const Named<std::string> types{{".png", "image/png"},   {".jpg", "image/jpeg"},
                                        {".jpeg", "image/jpeg"}, {".gif", "image/gif"},
                                        {".webp", "image/webp"}, {".svg", "image/svg+xml"}};
  const std::string* type = types.find(lower_case(file.extension().string()));
  return type != nullptr ? *type : "";
}

std::vector<std::int64_t> trials_with_files(const fs::path& folder) {
  std::vector<std::int64_t> numbers;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    std::int64_t number = 0;
    std::from_chars(name.data(), name.data() + name.size(), number);
    if (name == std::to_string(number)) numbers.push_back(number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

// The first, the middle, the quarters and so on, so that any number of them is spread evenly.
std::vector<std::int64_t> spread_out(const std::vector<std::int64_t>& numbers) {
  std::vector<std::int64_t> order;
  for (std::size_t parts = 1; !numbers.empty() && parts <= most_folders_read; parts *= 2) {
    for (std::size_t part = parts == 1 ? 0 : 1; part < parts; part += 2)
      order.push_back(numbers[part * numbers.size() / parts]);
  }
  return order;
}

std::vector<fs::path> pictures_in(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  if (fs::is_symlink(folder, error)) return files;
  std::size_t seen = 0;
  for (fs::recursive_directory_iterator entry(folder, error), end;
       entry != end && ++seen <= most_files_of_a_folder; entry.increment(error)) {
    if (!type_of(entry->path()).empty() && fs::is_regular_file(entry->symlink_status(error)))
      files.push_back(entry->path());
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

Pictures find_pictures(const fs::path& folder, const std::vector<std::int64_t>& favourites) {
  const std::vector<std::int64_t> numbers = trials_with_files(folder);
  std::vector<std::int64_t> order = spread_out(numbers);
  order.insert(order.begin(), favourites.begin(), favourites.end());

  Pictures pictures;
  std::size_t room = most_picture_bytes;
  for (auto trial = order.begin(); trial != order.end(); ++trial) {
    if (std::find(order.begin(), trial, *trial) != trial) continue;
    const fs::path own = folder / std::to_string(*trial);
    const std::vector<fs::path> files = pictures_in(own);
    pictures.more = pictures.more || most_of_a_trial < files.size();
    // Of a film's frames: the first, the middle and the last.
    for (const fs::path& file : evenly_thinned(files, most_of_a_trial)) {
      std::error_code error;
      const std::uintmax_t size = fs::file_size(file, error);
      if (error || size == 0) continue;
      if (size > most_bytes_alone && pictures.too_large.empty()) {
        pictures.too_large =
            fmt::format("Trial {}'s {} has {:.1f} MB", *trial,
                        file.lexically_relative(own).string(), static_cast<double>(size) / 1e6);
      }
      if (size > (pictures.shown.empty() ? most_bytes_alone : room) ||
          pictures.shown.size() == most_pictures) {
        pictures.more = true;
        continue;
      }
      room -= std::min<std::size_t>(size, room);
      pictures.shown.push_back(
          {*trial, file.lexically_relative(own), type_of(file),
           (std::ostringstream() << std::ifstream(file, std::ios::binary).rdbuf()).str()});
    }
    if (pictures.more && pictures.shown.size() == most_pictures) break;
  }
  const auto standing = [&favourites](const Picture& picture) {
    return std::pair(std::ranges::find(favourites, picture.trial), picture.trial);
  };
  std::ranges::stable_sort(pictures.shown, {}, standing);
  return pictures;
}

std::string describe_others(const Pictures& pictures) {
  if (!pictures.more) return {};
  std::string place = fmt::format("{} in the study's folder, under trials/.",
                                  pictures.shown.empty() ? "The pictures are" : "There are more");
  if (pictures.too_large.empty()) return place;
  return fmt::format("{}, and a report shows none over {} MB. {}", pictures.too_large,
                     most_bytes_alone / 1'000'000, place);
}

}  // namespace chronofleet::detail
