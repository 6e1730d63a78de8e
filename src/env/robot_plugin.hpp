#pragma once

#include <chronofleet/task.hpp>
#include <filesystem>
#include <functional>

namespace chronofleet::detail {

using TaskFactory = std::function<std::unique_ptr<Task>()>;

/// A C++ task, and what its class cannot say of it.
struct NativeTask {
  TaskFactory make;
  /// If the observation is a dictionary: its keys and their shapes, in order.
  Named<std::vector<std::size_t>> observed{};
  /// Of a robot: the files that it was read from.
  std::vector<std::string> files{};
  /// If set, it throws InputError for parameters that `reset` would refuse. To read them in `build`
  /// would cost a new instance whenever one was drawn anew.
  std::function<void(const Table&)> check{};
};

/// The registry of the helper plugin robots.so. It reads a robot's file, and throws InputError.
using RobotOpener = NativeTask (*)(const std::filesystem::path& file);

}  // namespace chronofleet::detail
