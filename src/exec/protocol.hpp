#pragma once

#include <chronofleet/model_spec.hpp>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/landmark.hpp"
#include "exec/executor.hpp"

namespace chronofleet::detail {

/// Changes with any message below. It leads Setup, so that another version can still refuse it.
inline constexpr std::uint32_t protocol_version = 4;
inline constexpr std::size_t largest_message = std::size_t{1} << 30U;

/// Driver to worker, first: what to load. Jobs follow.
struct Setup {
  std::uint32_t version = protocol_version;
  ModelSpec model{};
  /// Files that the model needs, relative to the worker's directory.
  std::vector<std::string> inputs{};
  /// Absolute. Trial N's folder is N in it.
  std::string trials_folder{};
  /// Once this has gone, `trials_folder` may be someone else's.
  Landmark landmark{};
};

/// Worker to driver, in place of its ModelCard.
struct LoadFailure {
  std::string error;
};

/// Worker to driver, after any Reports: the end of a job.
struct Outcome {
  Status status = Status::complete;
  Outputs outputs{};
  std::string error{};
  std::vector<std::string> warnings{};
  TrialObservations seen{};
  std::int64_t resident_bytes = 0;
  /// The worker must be replaced: its GPU has failed, or it will soon be unable to open a file.
  bool spent = false;
  /// As in Attempt.
  bool machine_fault = false;
  /// As in TrialRecord.
  bool continued = false;
};

/// Driver to worker, in answer to each Report of a judged job.
struct Verdict {
  bool stop = false;
};

/// Worker to driver: parameters that the worker worked out, to be recorded with the trial.
struct Derived {
  Config params;
};

/// Driver to a host on a cluster, first. Jobs and Verdicts follow. A host replies with its
/// ModelCard or LoadFailure, Reports, Glimpses, each trial's FilePieces and then its Attempt, and
/// unstarted Jobs. Checkpoints go both ways.
struct HostSetup {
  Setup setup{};
  /// On the driver.
  std::string directory{};
  int threads = 1;
  std::optional<double> timeout{};
  std::optional<std::int64_t> recycle_after{};
};

/// Driver to host, last. The host sends it back after whatever its worker wrote as it exited.
struct Farewell {};

/// The longest that a host keeps a trial that has ended, or a job that it has not started.
inline constexpr double seconds_a_reply = 0.02;

/// A folder, a link and its target, or the next bytes of a file.
struct FilePiece {
  /// A stray file is one that the model wrote in its node's copy of the study's directory.
  enum class Kind : std::uint8_t { trial, stray, checkpoint };

  /// From the trial's folder, the study's directory or the trial's checkpoints.
  std::string path{};
  std::filesystem::file_type type{};
  std::filesystem::perms permissions{};
  std::string bytes{};
  Kind kind = Kind::trial;
  /// As the ticks of a std::filesystem::file_time_type.
  std::int64_t modified = 0;
  /// False if more of this file follows.
  bool last = true;
};

/// Before the FilePieces of a trial's checkpoints, and again once they are `whole`.
struct CheckpointMark {
  std::int64_t number = 0;
  bool whole = false;
};

/// All that passes between a driver and Ray. python/chronofleet/_ray/envelopes.py mirrors it.
struct Envelope {
  /// `data` is a request to a host or its reply. The next four go to the relay, the rest come back.
  enum class Kind : std::uint8_t {
    data,
    settings,
    open,
    close,
    shun,
    connected,
    placed,
    lost,
    failed
  };

  Kind kind = Kind::data;
  std::uint32_t host = 0;
  /// For `data`, frames.
  std::string body{};
};

using Message =
    std::variant<Setup, LoadFailure, ModelCard, Job, Report, Outcome, Verdict, Derived, Envelope,
                 HostSetup, FilePiece, Attempt, Farewell, CheckpointMark, Glimpse>;

/// Throws InputError if it is from a driver with another protocol.
void check_version(const Setup& setup);

class ProtocolError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Adds a frame to `buffer`: a 32-bit length, the message's index in Message, and its fields.
void append_frame(std::string& buffer, const Message& message);

/// True if `buffer` starts with an Outcome's frame, whole or not.
[[nodiscard]] bool starts_with_outcome(std::string_view buffer);

/// Removes the first frame from `buffer`, if all of it has arrived. Throws ProtocolError.
[[nodiscard]] std::optional<Message> take_frame(std::string_view& buffer);

}  // namespace chronofleet::detail
