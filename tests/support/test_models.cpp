// Models that misbehave on request, and curves whose exact fits the tests can work out.

#include <omp.h>
#include <unistd.h>

#include <chrono>
#include <chronofleet/model.hpp>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <random>
#include <thread>

namespace {

using chronofleet::Config;
using chronofleet::Outputs;
using chronofleet::Trial;

double number_or(const Config& config, const char* name, double fallback) {
  return config.contains(name) ? config.at(name).number() : fallback;
}

[[noreturn]] void hang() {
  (void)std::signal(SIGTERM, SIG_IGN);
  (void)std::signal(SIGALRM, SIG_IGN);
  for (volatile int spins = 0;;) spins = spins + 0;
}

// y = x², unless x > above: then `fault` happens. The file "mended" cures it.
class Probe final : public chronofleet::Model {
 public:
  Outputs simulate(const Config& config, Trial& trial) override {
    const double x = number_or(config, "x", 0);
    std::this_thread::sleep_for(std::chrono::duration<double>(number_or(config, "sleep", 0)));
    if (config.contains("log"))
      std::ofstream(config.at("log").text(), std::ios::app) << trial.number() << '\n';
    Outputs outputs{{"y", x * x}, {"seed", static_cast<double>(trial.seed())}};
    if (config.contains("inspect")) {
      outputs.set("pid", static_cast<double>(getpid()));
      outputs.set("threads", static_cast<double>(omp_get_max_threads()));
      outputs.set("sees_mesh", std::filesystem::exists("mesh.obj") ? 1.0 : 0.0);
    }
    if (config.contains("fault") && x > number_or(config, "above", -1) &&
        !std::filesystem::exists("mended")) {
      misbehave(config.at("fault").text(), trial, outputs);
    }
    return outputs;
  }

 private:
  void misbehave(const std::string& fault, Trial& trial, Outputs& outputs) {
    std::printf("about to %s\n", fault.c_str());
    if (fault == "hang") hang();
    if (fault == "segfault") (void)std::raise(SIGSEGV);
    if (fault == "run out of memory") (void)std::raise(SIGKILL);
    if (fault == "exit") std::exit(0);
    if (fault == "throw")
      throw std::runtime_error("the solver gave up at step " + std::to_string(trial.number()));
    if (fault == "reject") throw chronofleet::Reject("too large");
    if (fault == "diverge") outputs.set("y", std::nan(""));
    if (fault == "diverge late") outputs.set("force", std::vector{1.0, HUGE_VAL});
    if (fault == "omit") outputs.erase("y");
    if (fault == "leak") leaked_.emplace_back(std::size_t{64} << 20U, 'x');
    if (fault == "move") std::filesystem::current_path("/");
    if (fault == "write") std::ofstream(trial.dir() / "state.txt") << trial.number();
    if (fault == "report") trial.report(0.5, {{"energy", 2}});
    if (fault == "chatter") std::printf("%s\n", std::string(1 << 20, '.').c_str());
    if (fault == "return much") outputs.set("field", std::vector<double>(20'000, 0.5));
    // NOLINTBEGIN(bugprone-command-processor): a shell is how models start programs.
    if (fault == "daemonise and hang" &&
        std::system("setsid sleep 1000 & echo $! >> children; echo $PPID >> children") == 0)
      hang();
    // NOLINTEND(bugprone-command-processor)
  }

  std::vector<std::string> leaked_;
};

// y over 40 times from 0 to 4. `jitter` adds noise to the model, and it fails where b >
// fails_above.
class Curve final : public chronofleet::Model {
 public:
  Outputs simulate(const Config& config, Trial& trial) override {
    const std::string& shape = config.at("shape").text();
    const double a = number_or(config, "a", 0);
    const double b = number_or(config, "b", 0);
    const double c = number_or(config, "c", 0);
    std::mt19937 random(trial.seed());
    if (b > number_or(config, "fails_above", HUGE_VAL) ||
        std::bernoulli_distribution(number_or(config, "flakiness", 0))(random)) {
      throw std::runtime_error("no convergence");
    }
    std::this_thread::sleep_for(
        std::chrono::duration<double>(number_or(config, "sleep", 0) * (1 + trial.seed() % 3)));
    std::vector<double> time, y, z;
    for (int i = 0; i < 40; ++i) {
      const double t = time.emplace_back(4.0 * i / 39);
      y.push_back(value(shape, a, b, c, t) +
                  number_or(config, "jitter", 0) * std::normal_distribution()(random));
      z.push_back(1000 * (a + b * t * t));
    }
    return {{"time", time}, {"y", y}, {"z", z}, {"first", y.front()}, {"last", y.back()}};
  }

 private:
  static double value(const std::string& shape, double a, double b, double c, double t) {
    if (shape == "line") return a + b * t;
    if (shape == "decay") return a * std::exp(-b * t) + c;
    if (shape == "saturation") return a * (1 - std::exp(-b * 200 * t));
    if (shape == "spring") return std::exp(-b * t) * std::cos(std::sqrt(a / 1e4) * t) + 1e3 * c;
    if (shape == "product") return a * b * t + c;
    if (shape == "square") return a * a * t + b;
    throw std::invalid_argument("unknown shape");
  }
};

CHRONOFLEET_MODEL(probe, Probe);
CHRONOFLEET_MODEL(curve, Curve);

}  // namespace

namespace {

// Fails in its first two attempts.
class ThirdTime final : public chronofleet::Model {
 public:
  chronofleet::Outputs simulate(const chronofleet::Config& /*config*/,
                                chronofleet::Trial& trial) override {
    for (const char* name : {"first", "second"}) {
      if (std::filesystem::create_directory(trial.checkpoint_dir() / name))
        throw std::runtime_error(name);
    }
    return {{"n", 3.0}};
  }
};

}  // namespace

CHRONOFLEET_MODEL(third_time, ThirdTime);
