#pragma once

#include <poll.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "exec/channel.hpp"

namespace chronofleet::detail {

struct Launch {
  std::vector<std::string> command{};
  std::filesystem::path directory{};
  /// The most threads that OpenMP and BLAS libraries may start.
  int threads = 1;
  /// Shares our standard input and error with the worker, instead of collecting its output.
  bool foreground = false;
  /// Variables to add to our own.
  Named<std::string> environment{};
  /// The worker is killed as soon as this has gone.
  Landmark landmark{};
};

/// The driver's handle on one worker and its keeper. Only the destructor blocks: it kills the
/// worker, with all that it started, and waits for that.
class WorkerProcess {
 public:
  explicit WorkerProcess(const Launch& launch);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  using Watched = std::array<pollfd, 3>;
  [[nodiscard]] Watched watched() const;
  /// Reads and writes what `poll` found ready. Messages are then in `channel()`.
  void serve(const Watched& ready);

  [[nodiscard]] Channel& channel() { return channel_; }
  /// The end of what was printed since the last call.
  [[nodiscard]] std::string take_output();
  /// The same, as far as it has been read, and without taking it.
  [[nodiscard]] const std::string& output() const { return tail_; }

  /// Lets an idle worker exit in its own way, flushing its files.
  void dismiss();
  void kill();
  /// True once the worker and all that it started are gone.
  [[nodiscard]] bool ended() const { return keeper_ == 0; }
  /// True if it ended because its landmark had gone.
  [[nodiscard]] bool displaced() const;
  /// How it ended, to follow "the worker ".
  [[nodiscard]] std::string cause() const;

 private:
  bool read_output();
  void finish();

  pid_t keeper_ = 0;
  // A forked copy of us must leave the worker alone.
  pid_t owner_ = getpid();
  Channel channel_;
  Descriptor output_;
  Descriptor lifeline_;
  std::string tail_;
  int wait_status_ = 0;
};

}  // namespace chronofleet::detail
