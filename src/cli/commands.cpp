#include "cli/commands.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <chronofleet/chronofleet.hpp>
#include <csignal>
#include <iostream>
#include <thread>
#include <utility>

#include "api/answer.hpp"
#include "api/catalogue.hpp"
#include "core/clock.hpp"

namespace chronofleet::cli {
namespace {

volatile std::sig_atomic_t stop_requested = 0;

void request_stop(int /*signal*/) { stop_requested = 1; }

int terminal_columns() {
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return 0;
  return size.ws_col > 0 ? size.ws_col : 80;
}

Monitor watch() {
  (void)std::signal(SIGINT, request_stop);
  (void)std::signal(SIGTERM, request_stop);
  if (std::signal(SIGHUP, request_stop) == SIG_IGN)
    (void)std::signal(SIGHUP, SIG_IGN);  // Under nohup.
  // Neither a closed pipe nor a file size limit may end a study without a word.
  (void)std::signal(SIGPIPE, SIG_IGN);
  (void)std::signal(SIGXFSZ, SIG_IGN);
  Monitor monitor =
      text_monitor([](const std::string& text) { std::cerr << text; }, terminal_columns());
  monitor.interrupted = [] { return stop_requested != 0; };
  return monitor;
}

void print_warnings(const TrialRecord& trial) {
  for (const std::string& warning : trial.warnings) std::cerr << "Warning: " << warning << '\n';
}

ExitStatus conclude(const Result& result) {
  std::cout << describe(result) << std::flush;
  std::cerr << detail::point_to_report(result) << next_step(result) << '\n';
  if (result.summary.at("stop_reason") == "interrupted") return interrupted;
  return detail::is_usable(result) ? done : no_result;
}

}  // namespace

Table parse_assignments(const std::vector<std::string>& assignments) {
  Config values;
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos || equals == 0) {
      throw InputError("'" + assignment + "' sets nothing. Write name=value, with no spaces.");
    }
    values.set(assignment.substr(0, equals), parse_value(assignment.substr(equals + 1)));
  }
  return values;
}

ExitStatus run_command(const Arguments& arguments) {
  const Monitor monitor = watch();
  const Study study = with_overrides(read_study(arguments.subject), arguments.overrides);
  return conclude(run(study, {.out = arguments.out, .resume = arguments.resume}, monitor));
}

ExitStatus resume_command(const Arguments& arguments) {
  ResumeOptions options{.accept_model_change = arguments.accept_model_change,
                        .run = arguments.overrides};
  for (const std::string& name : arguments.retry) options.retry.push_back(parse_status(name));
  return conclude(resume(arguments.subject, options, watch()));
}

ExitStatus status_command(const Arguments& arguments) {
  if (arguments.source) {
    std::cout << detail::stored_source(arguments.subject);
    return done;
  }
  const bool redraws = arguments.watch && !arguments.json && isatty(STDOUT_FILENO) != 0;
  for (Value shown;;) {
    const double start = detail::steady_seconds();
    const Result result = load(arguments.subject);
    const bool goes_on = arguments.watch && result.summary.at("stop_reason") == "running";
    if (const Value& counts = result.summary.at("counts");
        std::exchange(shown, counts) != counts || !goes_on) {
      const std::string about =
          goes_on && !redraws ? "" : "\nThe study:\n" + detail::describe_study(result.dir);
      std::cout << (redraws ? "\033[H\033[2J" : "")
                << (arguments.json ? json(result.summary)
                                   : describe(result) + about + "\n" + next_step(result))
                << '\n'
                << std::flush;
    }
    if (!goes_on) return done;
    // A large study takes a while to read, and its workers need the cores.
    std::this_thread::sleep_for(
        std::chrono::duration<double>(std::max(1.0, 10 * (detail::steady_seconds() - start))));
  }
}

ExitStatus list_command(const Arguments& arguments) {
  std::cout << detail::list_studies(arguments.subject.empty() ? "." : arguments.subject);
  return done;
}

ExitStatus compare_command(const Arguments& arguments) {
  if (arguments.folders.size() < 2)
    throw InputError("a comparison needs two studies or more. Name their folders.");
  std::cout << detail::compare_studies({arguments.folders.begin(), arguments.folders.end()});
  return done;
}

ExitStatus analyze_command(const Arguments& arguments) {
  const Result result = analyze(arguments.subject, arguments.question);
  std::cout << (arguments.json ? json(result.summary) + "\n" : describe(result));
  return detail::is_usable(result) ? done : no_result;
}

ExitStatus report_command(const Arguments& arguments) {
  std::cout << write_report(arguments.subject).string() << '\n';
  return done;
}

ExitStatus export_command(const Arguments& arguments) {
  const Result stored{arguments.subject, {}};
  if (arguments.format == "json") {
    stored.write_json(std::cout);
  } else {
    stored.write_csv(std::cout);
  }
  return done;
}

ExitStatus replay_command(const Arguments& arguments) {
  const Replay again = replay(arguments.subject, arguments.trial);
  print_warnings(again.repeated);
  std::cout << describe(again.repeated);
  if (again.model_changed) std::cout << "The model has changed since the trial was recorded.\n";
  std::cout << "Trial " << arguments.trial
            << (again.differences.empty() ? " matches its record.\n"
                                          : " differs from its record:\n");
  for (const std::string& difference : again.differences) std::cout << "  " << difference << '\n';
  return again.differences.empty() ? done : no_result;
}

ExitStatus eval_command(const Arguments& arguments) {
  const Study study = arguments.subject.ends_with(".toml") ? read_study(arguments.subject)
                                                           : Study{.model = arguments.subject};
  const TrialRecord trial = evaluate(with_overrides(study, arguments.overrides),
                                     parse_assignments(arguments.assignments));
  print_warnings(trial);
  if (trial.status != Status::complete) {
    std::cerr << describe(trial);
    return no_result;
  }
  std::cout << (arguments.json ? json(trial.outputs) + "\n" : describe(trial));
  return done;
}

ExitStatus check_command(const Arguments& arguments) {
  if (std::filesystem::is_directory(arguments.subject)) {
    const StepCheck finer = check(std::filesystem::path(arguments.subject), arguments.step);
    std::cout << finer.text;
    return finer.survives ? done : no_result;
  }
  if (!arguments.step.empty())
    throw InputError("--step is for a study that has run. Name its folder, or leave --step out.");
  const Checkup checkup = check(read_study(arguments.subject));
  print_warnings(checkup.trial);
  const bool ran = checkup.trial.started > 0 || checkup.trial.status != Status::complete;
  std::cout << "The study is valid."
            << (ran ? " One run of its model gives:\n" + describe(checkup.trial) : "\n");
  for (const std::string& finding : checkup.findings) std::cout << finding << '\n';
  return checkup.trial.status == Status::complete ? done : no_result;
}

ExitStatus models_command(const Arguments& /*arguments*/) {
  const Named<ModelInfo> models = built_in_models();
  if (models.empty())
    std::cout << "This chronofleet was built without Chrono, so it has no built-in models.\n";
  for (const auto& [name, model] : models) std::cout << describe(name, model);
  return done;
}

}  // namespace chronofleet::cli
