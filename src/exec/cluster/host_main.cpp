// host TRIALS_FOLDER [MIRROR]
//
// One worker of a cluster, as its driver sees it. A Ray actor passes it the driver's requests on
// standard input, and waits for one reply to each. MIRROR holds this host's own copy of the
// driver's files, if this machine cannot see them.

#include <deque>

#include "core/clock.hpp"
#include "core/status.hpp"
#include "exec/cluster/checkpoint_transit.hpp"
#include "exec/cluster/relocate.hpp"
#include "exec/cluster/stray_files.hpp"
#include "exec/cluster/trial_files.hpp"
#include "exec/models/model_name.hpp"
#include "exec/process_pool.hpp"

namespace chronofleet::detail {
namespace {

namespace fs = std::filesystem;

constexpr double seconds_between_glimpses = 2;

class Host {
 public:
  Host(fs::path trials_folder, fs::path mirror)
      : trials_folder_(std::move(trials_folder)), mirror_(std::move(mirror)) {}

  void serve() {
    while (const auto request = driver_.receive()) {
      const auto& envelope = std::get<Envelope>(*request);
      try {
        for (std::string_view body = envelope.body; auto message = take_frame(body);)
          take(std::move(*message));
        work();
      } catch (const InputError& error) {
        append_frame(reply_, LoadFailure{error.what()});
      }
      driver_.send(Envelope{.host = envelope.host, .body = std::exchange(reply_, {})});
    }
  }

 private:
  void take(Message message) {
    if (arrivals_.take(trials_folder_, message)) return;
    if (auto* job = std::get_if<Job>(&message)) {
      waiting_.push_back(std::move(*job));
    } else if (const auto* verdict = std::get_if<Verdict>(&message)) {
      if (running_) pool_->give_verdict(*running_, verdict->stop);
    } else if (std::holds_alternative<Farewell>(message)) {
      pool_.reset();
      gather_files();
      ended_ = Farewell{};
    } else {
      load(std::get<HostSetup>(std::move(message)));
    }
  }

  void load(HostSetup wanted) {
    check_version(wanted.setup);
    directory_ = wanted.directory;
    if (!mirror_.empty()) {
      wanted.setup.model = relocate(std::move(wanted.setup.model), directory_, mirror_);
      directory_ = mirror_ / directory_.relative_path();
      finder_.emplace(mirror_);
    }
    wanted.setup.trials_folder = trials_folder_;
    pool_.emplace(PoolOptions{.launch = {.command = worker_command(wanted.setup.model),
                                         .directory = directory_,
                                         .threads = wanted.threads},
                              .setup = std::move(wanted.setup),
                              .timeout = wanted.timeout,
                              .recycle_after = wanted.recycle_after});
    pool_->judge_reports([this](std::int64_t, const Report& report) {
      append_frame(reply_, report);
      needs_verdict_ = true;
      return std::nullopt;
    });
    while (pool_->card() == nullptr && !abandoned()) (void)pool_->poll(0.05);
    if (pool_->card() != nullptr) append_frame(reply_, *pool_->card());
  }

  // Runs the jobs in order, until there is something that the driver should not wait for.
  void work() {
    const double due = steady_seconds() + seconds_a_reply;
    needs_verdict_ = false;
    for (bool late = false; send_checkpoint() && send_ended_trial() && !needs_verdict_;
         late = steady_seconds() >= due) {
      if (late && (!reply_.empty() || !waiting_.empty() || abandoned())) break;
      if (!running_) {
        if (waiting_.empty()) break;
        running_ = waiting_.front().number;
        control_ = waiting_.front().control;
        folder_ = trials_folder_ / waiting_.front().folder();
        next_glimpse_ = steady_seconds() + seconds_between_glimpses;
        if (waiting_.front().resumable) watch_.emplace(trials_folder_, *running_);
        pool_->submit(std::move(waiting_.front()));
        waiting_.pop_front();
      }
      for (Attempt& attempt : pool_->poll(late ? 0.1 : due - steady_seconds())) {
        if (watch_ && is_failure(attempt.trial.status)) checkpoint_ = watch_->last_look();
        gather_files();
        ended_ = std::move(attempt);
        running_.reset();
      }
      if (running_) watch_running_trial();
    }
    // Another host may be free sooner.
    for (; !waiting_.empty(); waiting_.pop_front()) append_frame(reply_, waiting_.front());
  }

  void watch_running_trial() {
    if (watch_) checkpoint_ = watch_->look();
    if (steady_seconds() < next_glimpse_) return;
    next_glimpse_ = steady_seconds() + seconds_between_glimpses;
    for (Glimpse& glimpse : pool_->running()) append_frame(reply_, std::move(glimpse));
  }

  // False if the reply is full before it is all sent.
  bool send_checkpoint() {
    try {
      if (checkpoint_ && !checkpoint_->send(reply_)) return false;
    } catch (const std::runtime_error& error) {
      if (auto* attempt = ended_ ? std::get_if<Attempt>(&*ended_) : nullptr)
        attempt->trial.error += std::string(". Its checkpoint could not be sent: ") + error.what();
    }
    checkpoint_.reset();
    return true;
  }

  void gather_files() {
    if (running_ && !control_) files_.emplace(folder_, contents_of(folder_));
    if (finder_) strays_.emplace(directory_, finder_->find(), FilePiece::Kind::stray);
  }

  // Its files go first. False if the reply is full before it is all sent.
  bool send_ended_trial() {
    if (!ended_) return true;
    if (!send(files_) || !send(strays_)) return false;
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
    watch_.reset();
    append_frame(reply_, *std::exchange(ended_, {}));
    return true;
  }

  bool send(std::optional<FileSender>& files) {
    while (files && reply_.size() < file_bytes_at_once) {
      try {
        if (auto piece = files->next(file_bytes_at_once)) {
          append_frame(reply_, std::move(*piece));
        } else {
          files.reset();
        }
      } catch (const std::runtime_error& error) {
        auto* attempt = std::get_if<Attempt>(&*ended_);
        if (attempt == nullptr) continue;
        attempt->trial.status = Status::failed;
        attempt->trial.outputs = {};
        attempt->trial.error = std::string("its files could not be sent: ") + error.what();
      }
    }
    return !files;
  }

  // Nothing comes while a reply is due, except the end of the input.
  [[nodiscard]] bool abandoned() const {
    pollfd input{driver_.descriptor(), POLLIN, 0};
    return ::poll(&input, 1, 0) > 0;
  }

  fs::path trials_folder_;
  fs::path mirror_;
  fs::path directory_;
  Channel driver_{Descriptor(STDIN_FILENO)};
  std::optional<ProcessPool> pool_;
  std::deque<Job> waiting_;
  std::optional<std::int64_t> running_;
  bool control_ = false;
  /// That of the latest job.
  fs::path folder_;
  bool needs_verdict_ = false;
  /// An Attempt or the Farewell, which waits for the files.
  std::optional<Message> ended_;
  std::optional<FileSender> files_;
  std::optional<StrayFinder> finder_;
  std::optional<FileSender> strays_;
  CheckpointReceiver arrivals_;
  std::optional<CheckpointWatch> watch_;
  std::optional<CheckpointSender> checkpoint_;
  double next_glimpse_ = 0;
  std::string reply_;
};

}  // namespace
}  // namespace chronofleet::detail

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  chronofleet::detail::Host(argv[1], argc > 2 ? argv[2] : "").serve();
}
