#include "env/native_task.hpp"

#include <fmt/format.h>

#include "core/names.hpp"
#include "env/chrono_profiler.hpp"
#include "exec/installation.hpp"
#include "exec/models/plugin.hpp"

namespace chronofleet::detail {
namespace {

namespace fs = std::filesystem;

std::string id_of(const std::string& name) { return fmt::format("chronofleet/{}-v0", name); }

NativeTask load_from(const fs::path& file, const std::string& name) {
  const auto& registry = *static_cast<const PluginRegistry<Task>*>(plugin_registry(file, "task"));
  disable_chrono_profiler();
  if (const auto* make = registry.find(name)) return {*make};
  throw InputError("task", fmt::format("{} has no task '{}'. {}", file.string(), name,
                                       suggest(name, registry.names())));
}

NativeTask load_robot(const fs::path& file) {
  if (!fs::exists(helper_file("robots.so")))
    throw InputError("task", "this chronofleet was built without Chrono, which robots need.");
  const auto* open =
      static_cast<const RobotOpener*>(plugin_registry(helper_file("robots.so"), "robot"));
  disable_chrono_profiler();
  return (*open)(file);
}

}  // namespace

std::vector<std::string> built_in_task_ids() {
  std::vector<std::string> ids = built_in_registry_names("task");
  for (std::string& id : ids) id = id_of(id);
  return ids;
}

NativeTask load_native_task(const std::string& name) {
  if (constexpr std::string_view robot = "robot:"; name.starts_with(robot))
    return load_robot(name.substr(robot.size()));
  constexpr std::string_view prefix = "plugin:";
  if (const std::size_t last = name.rfind(':'); name.starts_with(prefix) && last > prefix.size()) {
    const fs::path file = name.substr(prefix.size(), last - prefix.size());
    return load_from(fs::absolute(file).lexically_normal(), name.substr(last + 1));
  }
  for (const std::string& built_in : built_in_registry_names("task")) {
    if (id_of(built_in) != name) continue;
    const fs::path robot = helper_file("robots") / (lower_case(built_in) + ".toml");
    return fs::exists(robot) ? load_robot(robot) : load_from(helper_file("models.so"), built_in);
  }
  const std::vector<std::string> ids = built_in_task_ids();
  throw InputError(
      "task",
      fmt::format(
          "there is no built-in task '{}'. {} Your own is \"robot:FILE\", \"plugin:FILE:NAME\", a "
          "subclass of cf.Task, or a function such as lambda: gymnasium.make(ID).",
          name,
          ids.empty() ? "This chronofleet was built without Chrono, so it has none."
                      : suggest(name, ids)));
}

}  // namespace chronofleet::detail
