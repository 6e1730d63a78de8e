// keeper DIRECTORY PROGRAM [ARGUMENT...]
//
// Stands between the driver and one worker, because neither can be trusted to clean up: the driver
// may be killed and the worker may hang. When the worker ends or the lifeline closes, the keeper
// kills everything that descends from the worker, removes its scratch folder, and writes the
// worker's wait status to the lifeline. It does the same when the study's folder loses its name,
// since the model has paths by that name, and the driver may be too busy to notice, or suspended.

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "core/landmark.hpp"
#include "exec/keeper.hpp"

namespace {

namespace fs = std::filesystem;
using namespace chronofleet::detail;

// 0 if there is none.
int leading_number(const char* text) { return static_cast<int>(std::strtol(text, nullptr, 10)); }

std::vector<int> numbered_entries(const char* folder) {
  std::vector<int> numbers;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (const int number = leading_number(entry->path().filename().c_str()); number > 0) {
      numbers.push_back(number);
    }
  }
  return numbers;
}

pid_t parent_of(pid_t process) {
  std::string stat;
  std::getline(std::ifstream("/proc/" + std::to_string(process) + "/stat"), stat, '\0');
  // "pid (name) state parent ...", where the name may hold anything.
  const std::size_t name_end = stat.rfind(')');
  return name_end == std::string::npos ? 0 : leading_number(stat.c_str() + name_end + 4);
}

// As a subreaper we inherit each orphan, even one in a session of its own, so killing our children
// until there are none leaves nothing. One that cannot be killed, being root's or stuck on a lost
// disk, is left after a while.
void kill_descendants() {
  for (int rounds = 0; rounds < 5000; ++rounds) {
    pid_t reaped = 0;
    while ((reaped = waitpid(-1, nullptr, WNOHANG)) > 0) {
    }
    if (reaped < 0) return;
    for (const pid_t process : numbered_entries("/proc")) {
      if (parent_of(process) == getpid()) kill(process, SIGKILL);
    }
    usleep(2000);
  }
}

[[noreturn]] void become_worker(const char* directory, char** command) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  close(lifeline_descriptor);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  // When memory runs out, the kernel should take a worker and not the driver.
  std::ofstream("/proc/self/oom_score_adj") << 500;
  const bool entered = chdir(directory) == 0;
  if (entered) execvp(command[0], command);
  std::fprintf(stderr, "%s: %s\n", entered ? command[0] : directory, std::strerror(errno));
  _exit(127);
}

// SIGIO then comes as soon as the landmark, or its folder, is renamed or removed on this machine.
Landmark watch_landmark() {
  Landmark landmark;
  const char* text = std::getenv(landmark_variable);
  if (text == nullptr) return landmark;
  std::istringstream fields(text);
  std::getline(fields >> landmark.device >> landmark.inode >> std::ws, landmark.path, '\0');
  unsetenv(landmark_variable);
  const fs::path folder = fs::path(landmark.path).parent_path();
  for (const fs::path& watched : {folder, folder.parent_path()}) {
    fcntl(open(watched.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), F_NOTIFY,
          DN_RENAME | DN_DELETE | DN_MULTISHOT);
  }
  return landmark;
}

// Empty if the lifeline closes first.
std::optional<int> wait_for(pid_t worker, const Landmark& landmark) {
  constexpr int milliseconds_between_looks = 100;
  sigset_t child;
  sigemptyset(&child);
  sigaddset(&child, SIGCHLD);
  sigaddset(&child, SIGIO);
  std::array<pollfd, 2> watched{
      {{lifeline_descriptor, POLLIN, 0}, {signalfd(-1, &child, 0), POLLIN, 0}}};
  while (true) {
    int status = 0;
    for (pid_t reaped = 0; (reaped = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (reaped == worker) return status;
    }
    if (!landmark.in_place()) return displaced_status;
    poll(watched.data(), watched.size(), landmark.path.empty() ? -1 : milliseconds_between_looks);
    signalfd_siginfo signal{};
    if (watched[0].revents != 0 ||
        (watched[1].revents != 0 && read(watched[1].fd, &signal, sizeof signal) < 0)) {
      return std::nullopt;
    }
  }
}

// A job scheduler signals every process of a job. The pause lets the driver see its own signal
// first, so that it does not record the trial as a crash.
void pause_if_killed_from_outside(int status) {
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  if (signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGKILL) {
    pollfd lifeline{lifeline_descriptor, POLLIN, 0};
    poll(&lifeline, 1, 200);
  }
}

std::string make_scratch() {
  std::error_code error;
  for (const fs::path& parent :
       {fs::temp_directory_path(error), fs::path("/tmp"), fs::path("/dev/shm")}) {
    std::string name = fs::absolute(parent, error) / "chronofleet-XXXXXX";
    if (!parent.empty() && mkdtemp(name.data()) != nullptr) return name;
  }
  return {};
}

void preload_open_logger(const fs::path& keeper) {
  std::string library = keeper.parent_path() / "open_logger.so";
  // The loader would take these for the end of its name.
  if (library.find_first_of(" :") != std::string::npos) {
    library = "/proc/" + std::to_string(getpid()) + "/fd/" +
              std::to_string(open(library.c_str(), O_RDONLY | O_CLOEXEC));
  }
  if (const char* others = std::getenv("LD_PRELOAD")) library = others + (":" + library);
  setenv("LD_PRELOAD", library.c_str(), 1);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  for (const int descriptor : numbered_entries("/proc/self/fd")) {
    if (descriptor > lifeline_descriptor) close(descriptor);
  }
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const std::string scratch = make_scratch();
  setenv(scratch_variable, scratch.c_str(), 1);
  preload_open_logger(argv[0]);
  const Landmark landmark = watch_landmark();

  const pid_t worker = fork();
  if (worker == 0) become_worker(argv[1], argv + 2);
  if (worker < 0) std::perror("cannot start a worker");
  close(channel_descriptor);

  const std::optional<int> status = worker > 0 ? wait_for(worker, landmark) : W_EXITCODE(127, 0);
  // Finding descendants takes milliseconds, in which one could write to what now has the folder's
  // name. This fatal signal, which programs leave alone, reaches our whole group but us at once.
  if (status == displaced_status) kill(-getpid(), SIGPWR);
  if (!status || status == displaced_status) {
    kill(worker, SIGKILL);
    waitpid(worker, nullptr, 0);
  }
  kill_descendants();
  std::error_code ignored;
  fs::remove_all(scratch, ignored);
  if (!status) return 0;
  pause_if_killed_from_outside(*status);
  return write(lifeline_descriptor, &*status, sizeof(int)) < 0 ? 1 : 0;
}
