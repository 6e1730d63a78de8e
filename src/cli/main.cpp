#include <CLI/CLI.hpp>
#include <chronofleet/run.hpp>
#include <chronofleet/text.hpp>
#include <iostream>

#include "cli/commands.hpp"
#include "core/names.hpp"

namespace chronofleet::cli {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "chronofleet " + version());
    app_.footer(
        "Results go to stdout, progress to stderr.\n"
        "Exit status: 0 done, 1 no usable result, 2 bad input, 130 interrupted.");
    app_.require_subcommand(0, 1);
    add_run();
    add_resume();

    CLI::App& status = add("status", "Show a study's result so far, also while it runs.", "DIR",
                           "The study's folder", status_command);
    status.add_flag("--json", arguments_.json, "Print the summary as JSON");
    status.add_flag("--watch", arguments_.watch,
                    "Show it again as trials end, until the study stops");
    status.add_flag("--source", arguments_.source, "Print the model's Python function, as it ran");
    add("list", "List the studies in and below a folder.", "", "", list_command)
        .add_option("DIR", arguments_.subject, "The folder (default: this one)")
        ->type_name("");
    add("compare", "Set studies side by side: what differed, and how their answers differ.", "", "",
        compare_command)
        .add_option("DIR", arguments_.folders,
                    "Their folders. The others are compared with the first")
        ->type_name("");

    add_analyze();
    add("report", "Write a study's report.html, also while it runs.", "DIR", "The study's folder",
        report_command);

    CLI::App& table =
        add("export", "Print a row for each trial.", "DIR", "The study's folder", export_command);
    table
        .add_option("--format", arguments_.format,
                    "csv (the default), or json, which has arrays, logs and timings too")
        ->check(CLI::IsMember({"csv", "json"}));

    CLI::App& replay =
        add("replay", "Run one trial again in the foreground, and compare it with its record.",
            "DIR", "The study's folder", replay_command);
    replay.add_option("TRIAL", arguments_.trial, "The trial's number")->required();

    CLI::App& eval = add("eval", "Run a model once.", "MODEL",
                         "As a study file names it, or a study file to take it from", eval_command);
    eval.add_option("PARAMETERS", arguments_.assignments, "In SI units and radians")
        ->type_name("NAME=VALUE");
    eval.add_flag("--json", arguments_.json, "Print the outputs as one JSON object");
    add_override<std::int64_t>(eval, "seed", "N", "As a study's seed");
    eval.footer("Example: chronofleet eval lander fy=6000 speed=3\n");

    add("check",
        "Validate a study file and try its model, or test a study's answer at finer steps.",
        "STUDY", "The study file (TOML), or the folder of a study that has run", check_command)
        .add_option("--step", arguments_.step,
                    "For a folder: the parameter that is the model's step")
        ->type_name("NAME");
    add("models", "List the built-in models with their parameters, units and outputs.", "", "",
        models_command);
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ExtrasError& error) {
      throw InputError(explain(error));
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? done : bad_input;
    }
    if (command_ != nullptr) return command_(arguments_);
    std::cerr << app_.help();
    return bad_input;
  }

 private:
  using Command = ExitStatus (*)(const Arguments&);

  CLI::App& add(const char* name, const char* description, const std::string& subject,
                const char* about_subject, Command command) {
    CLI::App& app = *app_.add_subcommand(name, description);
    if (!subject.empty())
      app.add_option(subject, arguments_.subject, about_subject)->required()->type_name("");
    app.callback([this, command] { command_ = command; });
    return app;
  }

  template <class T>
  void add_override(CLI::App& app, const std::string& key, const char* type,
                    const char* description) {
    std::string flag = "--" + key;
    std::ranges::replace(flag, '_', '-');
    app.add_option_function<T>(
           flag, [this, key](const T& value) { arguments_.overrides.set(key, value); }, description)
        ->type_name(type);
  }

  void add_patterns(CLI::App& app, const std::string& key, const char* description) {
    app.add_option_function<std::vector<std::string>>(
           "--" + key,
           [this, key](const auto& patterns) {
             arguments_.overrides.set(key, List(patterns.begin(), patterns.end()));
           },
           description)
        ->type_name("PATTERN");
  }

  void add_run_options(CLI::App& app) {
    add_override<std::string>(app, "note", "TEXT", "What the study is for");
    add_override<std::int64_t>(app, "workers", "N", "Trials at once (default: as many as fit)");
    add_override<double>(app, "cpus", "N", "Cores and threads for each trial (default: 1)");
    add_override<double>(app, "gpus", "N",
                         "GPUs for each trial, or a fraction of one (default: 0)");
    add_override<std::string>(
        app, "ray", "ADDRESS",
        "Run on Ray: HOST:PORT, auto (this machine's cluster) or local (a private one)");
    // An unset variable in a job script must not put the study on the login node.
    app.get_option("--ray")->check([](const std::string& address) {
      return address.empty() ? "the address is empty. To run here, use --no-ray." : "";
    });
    app.add_flag_callback(
        "--no-ray", [this] { arguments_.overrides.set("ray", Value()); },
        "Run on this machine, whatever the study file says");
    app.add_option_function<std::vector<std::string>>(
           "--resources",
           [this](const auto& amounts) {
             arguments_.overrides.set("resources", parse_assignments(amounts));
           },
           "Ray's custom resources for each trial")
        ->delimiter(',')
        ->type_name("NAME=AMOUNT");
    add_override<double>(app, "timeout", "SECONDS", "Kill a trial that runs longer");
    add_override<std::int64_t>(app, "retries", "N", "Further attempts at a trial that fails");
    add_override<std::int64_t>(app, "recycle_after", "N",
                               "Replace a worker after this many trials");
    add_override<double>(app, "max_time", "SECONDS",
                         "Then start no more trials, and stop resumably");
    app.add_flag_callback(
        "--reproducible", [this] { arguments_.overrides.set("reproducible", true); },
        "The same trials for any number of workers");
    app.add_flag_callback(
        "--no-reproducible", [this] { arguments_.overrides.set("reproducible", false); },
        "Keep every worker busy instead");
    add_patterns(app, "inputs", "Files that the model needs, relative to the study file");
    add_patterns(app, "exclude",
                 "Files beside the study file that are not to be sent to a cluster");
  }

  void add_run() {
    CLI::App& run = add("run", "Run the study that a TOML file describes.", "STUDY",
                        "The study file (TOML)", run_command);
    run.add_option("--out", arguments_.out, "The study's folder (default: runs/<name>-<time>)")
        ->type_name("DIR");
    run.add_flag("--resume", arguments_.resume,
                 "Continue if the folder (default: runs/<name>) holds this study");
    add_override<std::int64_t>(run, "trials", "N", "The budget of model runs");
    add_override<std::int64_t>(run, "seed", "N", "Decides everything that is random");
    add_run_options(run);
    run.footer(
        "Options replace those in the file. Ctrl-C stops the study, ready to resume.\n"
        "Example: chronofleet run examples/lander/recover.toml --workers 4\n");
  }

  void add_resume() {
    CLI::App& resume = add("resume", "Continue or extend a study, or run its failed trials again.",
                           "DIR", "The study's folder", resume_command);
    add_override<std::int64_t>(resume, "trials", "N",
                               "Extend the study to this many trials in all");
    resume
        .add_option(
            "--retry", arguments_.retry,
            "Run trials again that are failed, timeout, crashed, pruned, rejected or outdated")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("STATUS,...");
    resume.add_flag("--accept-model-change", arguments_.accept_model_change,
                    "Go on although the model has changed");
    add_run_options(resume);
    resume.footer(
        "Example, after fixing a model: chronofleet resume runs/demo --retry failed "
        "--accept-model-change\n");
  }

  void add_analyze() {
    CLI::App& app = add("analyze", "Put another question to a study's runs, and run nothing.",
                        "DIR", "The study's folder", analyze_command);
    const auto setter = [this](const char* key) {
      return [this, key](const auto& values) {
        arguments_.question.set(key, List(values.begin(), values.end()));
      };
    };
    app.add_option_function<std::vector<std::string>>("--limits", setter("limits"),
                                                      "In place of the study's")
        ->type_name("COMPARISON");
    app.add_option_function<std::vector<double>>("--quantiles", setter("quantiles"),
                                                 "Probabilities")
        ->delimiter(',')
        ->type_name("P,...");
    app.add_option_function<std::string>(
           "--along", [this](const std::string& name) { arguments_.question.set("along", name); },
           "The output on which histories are compared")
        ->type_name("NAME");
    app.add_flag("--json", arguments_.json, "Print the summary as JSON");
    app.footer(
        "Example: chronofleet analyze runs/drop --limits 'stroke < 0.12' --quantiles 0.99\n");
  }

  std::string explain(const CLI::ExtrasError& error) {
    const std::vector<std::string> extras = app_.remaining(true);
    if (extras.empty()) return error.what();
    const std::string word = extras.front().substr(0, extras.front().find('='));
    std::vector<std::string> valid;
    if (app_.get_subcommands().empty()) {
      for (const CLI::App* command : app_.get_subcommands({})) valid.push_back(command->get_name());
      return "there is no command '" + word + "'. " + detail::suggest(word, valid);
    }
    for (const CLI::Option* option : app_.get_subcommands().front()->get_options()) {
      for (const std::string& name : option->get_lnames()) valid.push_back("--" + name);
    }
    return "'" + word + "' is not expected here. " + detail::suggest(word, valid);
  }

  CLI::App app_{
      "Estimate, optimise and explore the parameters of a simulation, on many workers, without "
      "losing a run.",
      "chronofleet"};
  Arguments arguments_;
  Command command_ = nullptr;
};

}  // namespace
}  // namespace chronofleet::cli

int main(int argc, char** argv) {
  using namespace chronofleet::cli;
  try {
    const int status = CommandLine().run(argc, argv);
    if (!std::cout.flush() && errno != EPIPE)
      throw std::runtime_error("cannot write the output. Is the disk full?");
    return status;
  } catch (const std::exception& error) {
    std::cerr << "chronofleet: " << error.what() << '\n';
    if (dynamic_cast<const chronofleet::Interrupted*>(&error) != nullptr) return interrupted;
    return dynamic_cast<const chronofleet::InputError*>(&error) != nullptr ? bad_input : no_result;
  }
}
