#pragma once

#include <cstdlib>

// What a driver and a keeper agree on.

namespace chronofleet::detail {

// Where a worker finds its link to the driver, and a keeper its own.
inline constexpr int channel_descriptor = 3;
inline constexpr int lifeline_descriptor = 4;

/// The variable that gives a keeper the Landmark of its study: "DEVICE INODE PATH".
inline constexpr const char* landmark_variable = "CHRONOFLEET_LANDMARK";
/// The variable in which a keeper names the folder that it removes when its worker ends.
inline constexpr const char* scratch_variable = "CHRONOFLEET_SCRATCH";
/// Empty if no temporary folder is writable.
inline const char* scratch_folder() {
  const char* folder = std::getenv(scratch_variable);
  return folder != nullptr ? folder : "";
}
/// In place of a wait status: the keeper killed its worker because the landmark had gone.
inline constexpr int displaced_status = -1;

}  // namespace chronofleet::detail
