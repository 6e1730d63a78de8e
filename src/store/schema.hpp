#pragma once

#include <chronofleet/record.hpp>
#include <cstdint>
#include <string>

#include "core/landmark.hpp"
#include "store/database.hpp"

namespace chronofleet::detail {

/// Users' stores must open in every later release, so a new version comes with a migration.
/// Version 2 only adds a status and keys to version 1, so a writer migrates by changing the number.
inline constexpr std::int64_t schema_version = 2;

/// A trial as it is stored.
struct Row {
  TrialRecord trial{};
  /// Proposed, and not ended: only the number, point, attempt, seed and parameters are set.
  bool pending = false;
  /// The searcher's note.
  Table note{};
  /// A failure that may yet prove to be the machine's and not the point's.
  bool doubted = false;
};

/// The key of a stored note that marks its trial as doubted.
inline constexpr const char* doubted_key = "doubted";
/// The key of a stored note with the files that its trial was the first to use. Readers drop it.
inline constexpr const char* files_key = "files";
/// In a stored note: the record's `warnings`.
inline constexpr const char* warnings_key = "warnings";
/// In a stored note, if the record is `continued`.
inline constexpr const char* continued_key = "continued";

/// One start or resumption of a study.
struct Run {
  double started = 0;
  double seconds = 0;
  /// Of chronofleet.
  std::string version{};
  std::int64_t budget = 0;
  std::int64_t workers = 0;
  /// The parts of the model's fingerprint.
  Table fingerprint{};
  /// Empty while it runs, and if it was killed.
  std::string stop_reason{};
};

void create_schema(const Database& database);

/// Opens the store in a study's folder. Throws InputError unless this version can read it.
[[nodiscard]] Database open_store(const std::filesystem::path& folder);

}  // namespace chronofleet::detail
