#include <fmt/format.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <numbers>
#include <set>
#include <sstream>

#include "render/mesh.hpp"
#include "urdf/description.hpp"

namespace chronofleet::detail::robot {
namespace {

namespace fs = std::filesystem;

// Those in which a package may be: nearest first.
std::vector<fs::path> package_folders(fs::path folder) {
  std::vector<fs::path> folders;
  for (; folder.has_relative_path(); folder = folder.parent_path()) folders.push_back(folder);
  for (const auto& [variable, within] : {std::pair("ROS_PACKAGE_PATH", ""),
                                         {"AMENT_PREFIX_PATH", "share"},
                                         {"CONDA_PREFIX", "share"}}) {
    const char* value = std::getenv(variable);
    std::istringstream list(value != nullptr ? value : "");
    for (std::string entry; std::getline(list, entry, ':');)
      folders.push_back(fs::path(entry) / within);
  }
  return folders;
}

}  // namespace

fs::path find_file(const std::string& name, const fs::path& folder) {
  constexpr std::string_view package = "package://", file = "file://";
  std::vector<fs::path> places{folder / (name.starts_with(file) ? name.substr(file.size()) : name)};
  if (name.starts_with(package)) {
    const std::string whole =
        name.substr(std::min(name.find_first_not_of('/', package.size()), name.size()));
    places.clear();
    for (const fs::path& above : package_folders(fs::absolute(folder)))
      places.push_back(above / whole);
    // The package's folder may have another name, as a download's has.
    for (const fs::path& above : {folder, folder / ".."})
      places.push_back(above / whole.substr(whole.find('/') + 1));
  }
  std::error_code absent;
  for (const fs::path& place : places) {
    if (fs::is_regular_file(place, absent)) return fs::absolute(place).lexically_normal();
  }
  return name;
}

std::shared_ptr<const Mesh> mesh_of(const Geometry& geometry) {
  constexpr std::uintmax_t most_bytes = 100'000'000;
  const auto refusal = [&](const std::string& cause) {
    return InputError(fmt::format("link '{}': {}", geometry.link, cause));
  };
  std::error_code absent;
  const std::uintmax_t bytes = fs::file_size(geometry.file, absent);
  if (absent || !geometry.file.is_absolute()) {
    throw refusal(fmt::format(
        "its mesh {} is not there. Correct the path, or add the folder that holds its package to "
        "ROS_PACKAGE_PATH.",
        geometry.file.string()));
  }
  if (bytes > most_bytes)
    throw refusal(fmt::format("its mesh {} is over 100 MB. Simplify it.", geometry.file.string()));

  // Each environment asks for the same ones.
  static std::mutex turn;
  static std::map<std::string, std::weak_ptr<const Mesh>> known;
  const std::scoped_lock lock(turn);
  const Eigen::Vector3f scale = geometry.size.cast<float>();
  std::weak_ptr<const Mesh>& kept = known[fmt::format(
      "{} {} {} {} {}", scale.x(), scale.y(), scale.z(),
      fs::last_write_time(geometry.file).time_since_epoch().count(), geometry.file.string())];
  if (auto mesh = kept.lock()) return mesh;
  try {
    Triangles triangles = read_triangles(geometry.file, 1);
    for (Eigen::Vector3f& vertex : triangles.vertices) vertex.array() *= scale.array();
    auto mesh = std::make_shared<const Mesh>(std::move(triangles));
    kept = mesh;
    return mesh;
  } catch (const InputError& error) {
    throw refusal(error.what());
  }
}

std::vector<Vector> outermost_vertices(const Mesh& mesh) {
  constexpr int directions = 256;
  std::set<const Eigen::Vector3f*> found;
  for (int i = 0; i < directions; ++i) {
    const double z = 1 - (2 * i + 1.0) / directions,
                 angle = 2 * std::numbers::pi * i / std::numbers::phi;
    const double across = std::sqrt(1 - z * z);
    const Eigen::Vector3f along =
        Vector(across * std::cos(angle), across * std::sin(angle), z).cast<float>();
    found.insert(&*std::ranges::max_element(
        mesh.triangles().vertices, {},
        [&](const Eigen::Vector3f& vertex) { return vertex.dot(along); }));
  }
  std::vector<Vector> points;
  points.reserve(found.size());
  for (const Eigen::Vector3f* vertex : found) points.emplace_back(vertex->cast<double>());
  return points;
}

}  // namespace chronofleet::detail::robot
