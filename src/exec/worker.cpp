#include "exec/worker.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <mutex>

#include "core/hash.hpp"
#include "core/json.hpp"
#include "core/limits.hpp"
#include "core/spoiling.hpp"
#include "exec/checkpoint.hpp"
#include "exec/keeper.hpp"
#include "exec/models/chrono_version.hpp"

namespace chronofleet::detail {
namespace {

namespace fs = std::filesystem;

// Many programs do not notice a write that fails, and would pass off a file that is cut short.
bool is_full(const fs::path& folder) {
  static const std::array<char, 1U << 16U> block{};
  std::string name = folder / ".room-XXXXXX";
  errno = 0;
  if (const int file = mkostemp(name.data(), O_CLOEXEC); file >= 0) {
    unlink(name.c_str());
    if (write(file, block.data(), block.size()) < std::ssize(block)) errno = ENOSPC;
    close(file);
  }
  return errno == ENOSPC || errno == EDQUOT;
}

// Where the trials' folder is, if `trials` is a link to it. It may not exist yet.
fs::path behind_link(const fs::path& trials) {
  std::error_code no_link;
  const fs::path target = fs::read_symlink(trials, no_link);
  return no_link ? trials : trials.parent_path() / target;
}

class RunningTrial final : public WorkerTrial {
 public:
  RunningTrial(const Job& job, const Setup& setup, Channel& channel, const LoadedModel& loaded,
               FileUse& file_use, const fs::path& directory)
      : job_(job),
        loaded_(loaded),
        file_use_(file_use),
        directory_(directory),
        channel_(channel),
        landmark_(setup.landmark),
        trials_(setup.trials_folder),
        dir_(trials_ / job.folder()) {}
  RunningTrial(const RunningTrial&) = delete;
  RunningTrial& operator=(const RunningTrial&) = delete;
  ~RunningTrial() override {
    // Succeeds only if the trial wrote nothing.
    if (made_dir_) rmdir(dir_.c_str());
    if (!checkpoint_) return;
    file_use_.tell_inputs(nullptr);
    std::error_code ignored;
    if (!job_.resumable) fs::remove_all(checkpoint_->dir(), ignored);
  }

  [[nodiscard]] std::int64_t number() const override { return job_.number; }
  [[nodiscard]] std::uint32_t seed() const override { return job_.seed; }

  const fs::path& dir() override {
    const std::scoped_lock lock(mutex_);
    if (made_dir_) return dir_;
    std::error_code error = std::make_error_code(std::errc::no_such_file_or_directory);
    if (landmark_.in_place()) fs::create_directories(behind_link(trials_), error);
    if (!error) fs::create_directories(dir_, error);
    if (error) {
      fault_ = fmt::format("cannot make {}: {}", dir_.string(), error.message());
      throw MachineFault(fault_);
    }
    made_dir_ = true;
    return dir_;
  }

  const fs::path& checkpoint_dir() override {
    const std::scoped_lock lock(mutex_);
    if (checkpoint_) return checkpoint_->dir();
    try {
      if (!landmark_.in_place()) throw std::system_error(ENOENT, std::generic_category());
      checkpoint_.emplace(shelf(), owner(), directory_);
    } catch (const std::system_error& error) {
      fault_ = fmt::format("cannot make a folder for its checkpoint: {}", error.what());
      throw MachineFault(fault_);
    }
    file_use_.tell_inputs(std::bind_front(&Checkpoint::rests_on, &*checkpoint_));
    return checkpoint_->dir();
  }

  void note_named(const fs::path& file) override { file_use_.note_named(fs::absolute(file)); }
  void note_unread(Table unread) override { unread_ = std::move(unread); }
  void warn(std::string warning) override { warnings_.push_back(std::move(warning)); }

  void add_observations(Outcome& outcome) {
    outcome.warnings = std::move(warnings_);
    outcome.seen.unread = std::move(unread_);
    outcome.seen.used_folder = made_dir_ || checkpoint_;
    outcome.seen.used_checkpoint = checkpoint_.has_value();
    outcome.continued = checkpoint_ && checkpoint_->continued();
  }

  /// Why its files cannot be trusted, whatever the model made of it. Empty if they can.
  [[nodiscard]] std::string fault() const {
    if (!made_dir_ || !landmark_.in_place() || !is_full(dir_)) return fault_;
    return fmt::format("the disk is full, or a quota is used up, in {}", dir_.string());
  }

  void report(double step, const Named<double>& metrics) override {
    if (!std::isfinite(step))
      throw std::invalid_argument("report: the step must be a finite number");
    const std::scoped_lock lock(mutex_);
    if (!pruned_at_) {
      channel_.send(Report{step, metrics});
      const auto answer = job_.judged ? channel_.receive() : Verdict{};
      if (!answer || std::get<Verdict>(*answer).stop) pruned_at_ = step;
    }
    if (pruned_at_) throw Pruned{};
  }

  void derive(const Config& params) override {
    const std::scoped_lock lock(mutex_);
    channel_.send(Derived{params});
  }

  [[nodiscard]] std::optional<double> pruned_at() const { return pruned_at_; }

 private:
  [[nodiscard]] fs::path shelf() const {
    if (!job_.resumable && *scratch_folder() != '\0')
      return checkpoint_shelf(scratch_folder(), job_.number);
    fs::create_directories(behind_link(trials_));
    return checkpoint_shelf(job_.resumable ? trials_ : dir_, job_.number);
  }

  [[nodiscard]] std::string owner() const {
    return to_hex(
        hash_bytes(to_json(job_.config) + digest(loaded_.fingerprint.in_effect()), job_.seed));
  }

  const Job& job_;
  const LoadedModel& loaded_;
  FileUse& file_use_;
  const fs::path& directory_;
  std::optional<Checkpoint> checkpoint_;
  Channel& channel_;
  const Landmark& landmark_;
  std::mutex mutex_;
  fs::path trials_;
  fs::path dir_;
  std::string fault_;
  Table unread_;
  std::vector<std::string> warnings_;
  bool made_dir_ = false;
  std::optional<double> pruned_at_;
};

// A model that declares its parameters gets exactly those: defaults added, labels left out.
Config declared_config(const ModelInfo& info, const Config& given) {
  Config config;
  for (const ParameterInfo& parameter : info.parameters) {
    const Value* value = given.find(parameter.name);
    config.set(parameter.name, value != nullptr ? *value : parameter.fallback);
  }
  return config;
}

std::string find_divergence(const Outputs& outputs) {
  const auto name_of = [](double x) { return std::isnan(x) ? "NaN" : "infinite"; };
  for (const auto& [name, output] : outputs) {
    if (const auto* number = std::get_if<double>(&output)) {
      if (!std::isfinite(*number)) return fmt::format("output '{}' is {}", name, name_of(*number));
      continue;
    }
    const auto& array = std::get<std::vector<double>>(output);
    const auto bad = std::ranges::find_if_not(array, [](double x) { return std::isfinite(x); });
    if (bad != array.end()) {
      return fmt::format("output '{}' is {} at index {}", name, name_of(*bad), bad - array.begin());
    }
  }
  return {};
}

std::string find_excess(const Outputs& outputs) {
  std::size_t numbers = 0;
  for (const auto& entry : outputs) {
    const auto* array = std::get_if<std::vector<double>>(&entry.value);
    numbers += array != nullptr ? array->size() : 1;
  }
  if (numbers <= most_output_numbers && outputs.size() <= most_names) return {};
  return fmt::format(
      "the outputs hold {} numbers under {} names, and the limits are {} and {}. Thin them out, or "
      "write them to the trial's folder.",
      numbers, outputs.size(), most_output_numbers, most_names);
}

Outcome run_model(Model& model, const Config& config, Trial& trial) {
  try {
    Outputs outputs = model.simulate(config, trial);
    for (const auto find_fault : {find_excess, find_divergence}) {
      if (std::string error = find_fault(outputs); !error.empty())
        return {.status = Status::failed, .error = std::move(error)};
    }
    return {.outputs = std::move(outputs)};
  } catch (const Reject& reject) {
    return {.status = Status::rejected, .error = reject.what()};
  } catch (const ModelCrash& crash) {
    return {.status = Status::crashed, .error = crash.what()};
  } catch (const MachineFault& fault) {
    return {.status = Status::failed, .error = fault.what(), .machine_fault = true};
  } catch (const std::exception& error) {
    return {.status = Status::failed, .error = error.what()};
  } catch (...) {
    return {.status = Status::failed,
            .error = "the model threw something that is no std::exception"};
  }
}

std::int64_t resident_bytes(const Descriptor& statm) {
  std::array<char, 128> text{};
  if (pread(statm.get(), text.data(), text.size() - 1, 0) <= 0) return 0;
  char* second_field = nullptr;
  (void)std::strtoll(text.data(), &second_field, 10);
  return std::strtoll(second_field, nullptr, 10) * getpagesize();
}

// Descriptors are given out from the lowest, so this one is in use once about half of them are.
int middle_descriptor() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<int>(std::min<rlim_t>(limit.rlim_cur / 2, INT_MAX));
}

bool is_open(int descriptor) { return fcntl(descriptor, F_GETFD) >= 0; }

void flush_output() {
  std::cout.flush();
  std::fflush(stdout);
}

void run_jobs(Channel& channel, const Setup& setup, LoadedModel& loaded, const ModelInfo& info,
              FileUse& file_use) {
  const Descriptor statm(open("/proc/self/statm", O_RDONLY | O_CLOEXEC));
  const fs::path directory = fs::current_path();
  const pid_t self = getpid();
  int middle = middle_descriptor();
  while (is_open(middle)) ++middle;
  // This worker may have loaded the model after an edit.
  Table untold = loaded.fingerprint.parts();
  file_use.add_work_folder(behind_link(setup.trials_folder));
  file_use.add_work_folder(setup.trials_folder);
  while (const auto message = channel.receive()) {
    const Job& job = std::get<Job>(*message);
    file_use.begin_trial();
    if (loaded.seed) loaded.seed(job.seed);
    Outcome outcome;
    {
      RunningTrial trial(job, setup, channel, loaded, file_use, directory);
      outcome = info.parameters.empty()
                    ? run_model(*loaded.model, job.config, trial)
                    : run_model(*loaded.model, declared_config(info, job.config), trial);
      // Whatever the model made of the exception.
      if (const auto step = trial.pruned_at())
        outcome = {.status = Status::pruned,
                   .error = fmt::format("stopped by the scheduler at step {:g}", *step)};
      flush_output();
      // A copy of us that the model forked must not answer too.
      if (getpid() != self) _exit(0);
      if (std::string fault = trial.fault(); !fault.empty())
        outcome = {.status = Status::failed, .error = std::move(fault), .machine_fault = true};
      trial.add_observations(outcome);
    }
    // The model may have moved, and the next trial's relative paths must still work.
    std::error_code ignored;
    fs::current_path(directory, ignored);
    for (const Table& news :
         {file_use.take_news(outcome.status == Status::complete), loaded.fingerprint.modified()}) {
      for (const auto& [name, hash] : news) {
        if (!untold.contains(name) || untold.at(name).text() != FileUse::written)
          untold.set(name, hash);
      }
    }
    outcome.seen.parts = untold;
    outcome.resident_bytes = resident_bytes(statm);
    outcome.spent = is_open(middle) || process_is_spoilt();
    try {
      channel.send(std::move(outcome));
    } catch (const ProtocolError& error) {
      channel.send(Outcome{
          .status = Status::failed,
          .error = fmt::format("the outputs are too large: {}. Write them to the trial's folder.",
                               error.what()),
          .seen = {untold}});
    }
    untold = {};
  }
}

}  // namespace

bool started_as_worker() { return std::getenv("CHRONOFLEET_WORKER") != nullptr; }

Channel become_worker() {
  unsetenv("CHRONOFLEET_WORKER");
  // Moved out of the way, and closed to any program that the model starts.
  const int far = fcntl(channel_descriptor, F_DUPFD_CLOEXEC, 100);
  Channel channel(Descriptor(far >= 0 ? far : fcntl(channel_descriptor, F_DUPFD_CLOEXEC, 10)));
  close(channel_descriptor);
  // By lines, so that a crash does not take the last output with it.
  static std::array<char, BUFSIZ> buffer;
  std::setvbuf(stdout, buffer.data(), _IOLBF, buffer.size());
  return channel;
}

int serve(const ModelLoader& load) {
  if (!started_as_worker()) {
    std::fputs("chronofleet starts this program itself; it is not run by hand.\n", stderr);
    return 2;
  }
  Channel channel = become_worker();
  const auto first = channel.receive();
  if (!first) return 0;
  const Setup& setup = std::get<Setup>(*first);
  const auto file_use = std::make_shared<FileUse>();
  LoadedModel loaded;
  ModelInfo info;
  try {
    check_version(setup);
    loaded = load(setup.model, file_use);
    info = loaded.model->info();
    for (const std::string& input : setup.inputs) loaded.fingerprint.add_file(input, true);
  } catch (const std::exception& error) {
    channel.send(LoadFailure{error.what()});
    return 1;
  }
  flush_output();
  if (const std::string chrono = loaded_chrono_version(); !chrono.empty())
    loaded.origin.set("chrono", chrono);
  channel.send(ModelCard{info, loaded.fingerprint.parts(), loaded.origin});
  run_jobs(channel, setup, loaded, info, *file_use);
  return 0;
}

}  // namespace chronofleet::detail
