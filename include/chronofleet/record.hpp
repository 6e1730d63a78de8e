#pragma once

#include <chronofleet/model.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace chronofleet {

/// A trial is `outdated` if it was complete with an earlier model, whose results no longer hold.
enum class Status : std::uint8_t { complete, failed, timeout, crashed, pruned, rejected, outdated };

[[nodiscard]] std::string_view to_string(Status status);
/// Throws InputError for any other name.
[[nodiscard]] Status parse_status(std::string_view name);

/// One call of `Trial::report`.
struct Report {
  double step = 0;
  Named<double> metrics{};
};

/// One model run and how it ended.
struct TrialRecord {
  std::int64_t number = 0;
  /// Shared by trials that evaluate one candidate together.
  std::int64_t point = 0;
  /// 1, or more after retries.
  std::int64_t attempt = 1;
  std::uint32_t seed = 0;
  Status status = Status::complete;
  Config params{};
  Outputs outputs{};
  /// What the workflow minimises, if it has such a thing and the trial is complete.
  std::optional<double> objective{};
  /// Why the trial is not complete.
  std::string error{};
  /// The end of what the model printed.
  std::string log{};
  std::vector<Report> reports{};
  /// Identifies the version of the model that ran.
  std::string fingerprint{};
  std::int64_t worker = 0;
  /// Seconds since 1970.
  double started = 0;
  double seconds = 0;
  /// Why its outputs may be wrong, such as a surrogate that was asked outside its range.
  std::vector<std::string> warnings{};
  /// It went on from a checkpoint, so `seconds` is only a part of what it took.
  bool continued = false;
};

}  // namespace chronofleet
