#pragma once

#include <chronofleet/model_spec.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "exec/executor.hpp"

namespace chronofleet::detail {

/// Changes with any message below. It leads Setup, so that another version can still refuse it.
inline constexpr std::uint32_t protocol_version = 1;
inline constexpr std::size_t largest_message = std::size_t{1} << 30U;

/// Driver to worker, first: what to load. Jobs follow.
struct Setup {
  std::uint32_t version = protocol_version;
  ModelSpec model{};
  /// Files that the model needs, relative to the worker's directory.
  std::vector<std::string> inputs{};
  /// Absolute. Trial N's folder is N in it.
  std::string trials_folder{};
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
  std::string fingerprint{};
  std::int64_t resident_bytes = 0;
};

/// Driver to worker, in answer to each Report of a judged job.
struct Verdict {
  bool stop = false;
};

/// Worker to driver: parameters that the worker worked out, to be recorded with the trial.
struct Derived {
  Config params;
};

using Message = std::variant<Setup, LoadFailure, ModelCard, Job, Report, Outcome, Verdict, Derived>;

class ProtocolError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Adds a frame to `buffer`: a 32-bit length, the message's index in Message, and its fields.
void append_frame(std::string& buffer, const Message& message);

/// Removes the first frame from `buffer`, if all of it has arrived. Throws ProtocolError.
[[nodiscard]] std::optional<Message> take_frame(std::string_view& buffer);

}  // namespace chronofleet::detail
