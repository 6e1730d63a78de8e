#pragma once

#include <chronofleet/record.hpp>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

namespace chronofleet {

/// A study as it stands in its folder. Trials are read when asked for. That may throw
/// StoreError, or InputError if the folder no longer holds this study.
struct Result {
  /// Absolute.
  std::filesystem::path dir;
  /// What summary.json holds.
  Table summary;
  /// When the study began, which tells it from any other. Unset: whichever the folder holds.
  std::optional<double> begun{};
  /// From `analyze`: the options that the summary answers, in place of the study's own.
  Table question{};

  /// Those that have ended, in order. Without `arrays`, each array among the outputs is left empty.
  [[nodiscard]] std::vector<TrialRecord> trials(bool arrays = true) const;
  /// Throws InputError unless that trial has ended.
  [[nodiscard]] TrialRecord trial(std::int64_t number) const;

  /// Calls `visit` with the names of the columns, and then with a row for each trial: its number,
  /// status, parameters, outputs without arrays, objective, whether it meets the limits, and error.
  void tabulate(const std::function<void(const List&)>& visit) const;
  /// That table.
  void write_csv(std::ostream& out) const;
  /// A list with an object for each trial, with everything that is stored of it.
  void write_json(std::ostream& out) const;
};

/// Reads a study, finished or not, and runs none of its code.
/// Throws InputError if the folder holds no study that this version can read.
[[nodiscard]] Result load(const std::filesystem::path& dir);

/// Puts another question to a study's runs: `question` has "limits", "quantiles" or "along". It
/// runs nothing and changes nothing. Throws InputError if those runs cannot answer it.
[[nodiscard]] Result analyze(const std::filesystem::path& dir, const Table& question);

}  // namespace chronofleet
