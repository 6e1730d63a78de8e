#pragma once

#include <chronofleet/model_spec.hpp>
#include <functional>
#include <memory>
#include <stdexcept>

#include "exec/channel.hpp"
#include "exec/models/file_use.hpp"
#include "exec/models/fingerprint.hpp"

namespace chronofleet::detail {

struct LoadedModel {
  std::unique_ptr<Model> model;
  Fingerprint fingerprint{};
  /// Seeds the global generators of the libraries that it links, if it is a library.
  std::function<void(std::uint32_t)> seed{};
  /// As in ModelCard.
  Table origin{};
};

/// Thrown by a model that runs another process, when that process crashes.
class ModelCrash : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Thrown where a trial cannot run at all, whatever its parameters.
class MachineFault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Thrown by `Trial::report`. It is no std::exception, so that a model's own handlers let it pass.
struct Pruned {};

/// Every Trial that a worker hands to a model is one of these.
class WorkerTrial : public Trial {
 public:
  /// Records parameters that were worked out here, in place of those that the driver sent.
  virtual void derive(const Config& params) = 0;
  /// As in TrialObservations.
  virtual void note_unread(Table unread) = 0;
  /// As in FileUse.
  virtual void note_named(const std::filesystem::path& file) = 0;
  /// Adds to the record's `warnings`.
  virtual void warn(std::string warning) = 0;
};

/// The warning of a trial whose model has done so.
inline constexpr const char* calls_surrogate =
    "The model calls a surrogate, whose own error is in none of these figures.";

/// Throws if the model cannot be loaded; the message goes to the user.
using ModelLoader = std::function<LoadedModel(const ModelSpec&, const std::shared_ptr<FileUse>&)>;

/// True if a driver started this process as a worker, and `serve` has not begun.
[[nodiscard]] bool started_as_worker();

/// Takes over the link to the driver that started this process.
[[nodiscard]] Channel become_worker();

/// The life of a worker: loads the model, then runs jobs until the driver has no more.
/// Returns the process's exit status.
int serve(const ModelLoader& load);

}  // namespace chronofleet::detail
