#include "exec/models/command_model.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <set>
#include <sstream>

#include "core/json.hpp"
#include "core/names.hpp"
#include "exec/keeper.hpp"
#include "exec/models/command_output.hpp"
#include "exec/models/input_template.hpp"
#include "exec/models/model_name.hpp"
#include "exec/models/placeholders.hpp"
#include "exec/spawn.hpp"

namespace chronofleet::detail {
namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
  std::error_code not_a_path;
  return fs::is_regular_file(path, not_a_path);
}

bool is_program(const fs::path& path) { return is_file(path) && access(path.c_str(), X_OK) == 0; }

bool has_script_ending(const fs::path& path) {
  constexpr std::array<std::string_view, 12> endings{".py", ".sh",  ".bash", ".m",  ".jl",  ".r",
                                                     ".pl", ".lua", ".rb",   ".js", ".jar", ".tcl"};
  return std::ranges::count(endings, lower_case(path.extension().string())) > 0;
}

// Other files among the arguments may be logs that the model writes, so they are not its source.
bool is_script(const fs::path& path) {
  return is_program(path) || (is_file(path) && has_script_ending(path));
}

// It is not the model, and differs from one machine to the next.
bool is_interpreter(const fs::path& program) {
  constexpr std::array<std::string_view, 17> names{
      "python", "sh",      "bash",   "dash",   "zsh",  "env",    "perl",    "ruby", "node",
      "julia",  "Rscript", "octave", "matlab", "java", "mpirun", "mpiexec", "srun"};
  const std::string name = program.filename();
  return std::ranges::count(names, name.substr(0, name.find_last_not_of("0123456789.") + 1)) > 0;
}

// Roughly: enough to find the scripts that `sh -c "..."` runs.
std::vector<std::string> shell_words(std::string line) {
  std::ranges::replace_if(
      line, [](char c) { return std::string_view("\"';&|()").find(c) != std::string_view::npos; },
      ' ');
  std::istringstream words(line);
  return {std::istream_iterator<std::string>(words), {}};
}

fs::path find_program(const std::string& name) {
  if (name.find('/') == std::string::npos) {
    const char* search_path = std::getenv("PATH");
    std::istringstream folders(search_path != nullptr ? search_path : "");
    for (std::string folder; std::getline(folders, folder, ':');) {
      if (is_program(fs::path(folder) / name)) return fs::absolute(fs::path(folder) / name);
    }
    if (is_file(name))
      throw InputError(fmt::format("'{0}' is not on PATH. Write \"./{0}\".", name));
  } else if (is_program(name)) {
    return fs::absolute(name);
  } else if (is_file(name)) {
    throw InputError(fmt::format(
        "{0} is not executable. Run chmod +x {0}, or name its interpreter first.", name));
  }
  throw InputError(fmt::format(
      "there is no program '{}' on PATH or in {}. {}", name, fs::current_path().string(),
      name.find(' ') != std::string::npos ? "Give each argument as a string of its own."
                                          : "Build it, or correct its path."));
}

// A shell between us and the program reports the program's signal as 128 + N.
std::optional<int> fatal_signal(int status) {
  if (WIFSIGNALED(status)) return WTERMSIG(status);
  for (const int signal : {SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGKILL, SIGSEGV}) {
    if (WEXITSTATUS(status) == 128 + signal) return signal;
  }
  return std::nullopt;
}

// The argument that a shell will read as code, if there is one.
std::optional<std::size_t> shell_script_in(const std::vector<std::string>& command) {
  constexpr std::array<std::string_view, 5> shells{"sh", "bash", "dash", "zsh", "ksh"};
  bool in_shell = false;
  for (std::size_t i = 0; i < command.size(); ++i) {
    const std::string& word = command[i];
    if (in_shell && word.starts_with('-') && word.ends_with('c') && !word.starts_with("--"))
      return i + 1;
    in_shell = in_shell || std::ranges::count(shells, fs::path(word).filename().string()) > 0;
  }
  return std::nullopt;
}

bool is_plain_word(const std::string& text) {
  return std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || c > 127 ||
           std::string_view("_.,:/+=@-").find(static_cast<char>(c)) != std::string_view::npos;
  });
}

// A path as one word of a script, within whatever quotes are open after `before`.
std::string for_shell(const std::string& path, std::string_view before) {
  if (is_plain_word(path)) return path;
  std::string open;
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (before[i] == '\\' && open != "'") {
      ++i;
    } else if (open.empty() ? before[i] == '"' || before[i] == '\'' : before[i] == open[0]) {
      open = open.empty() ? std::string(1, before[i]) : "";
    }
  }
  std::string word = open + "'";
  for (const char c : path) word += c == '\'' ? R"('\'')" : std::string(1, c);
  return word + "'" + open;
}

class CommandModel final : public Model {
 public:
  CommandModel(std::vector<std::string> command, std::vector<InputTemplate> templates,
               const ModelSpec& model)
      : command_(std::move(command)),
        shell_script_(shell_script_in(command_)),
        templates_(std::move(templates)),
        table_(model.outputs),
        units_(model.units),
        in_trial_folder_(runs_in_trial_folder(model)) {
    const fs::path scratch = scratch_folder();
    if (scratch.empty()) throw InputError("no temporary folder is writable. Set TMPDIR to one.");
    input_ = scratch / "input.json";
    output_ = scratch / "output.json";
  }

  Outputs simulate(const Config& config, Trial& trial) override {
    fs::remove(output_);
    fs::remove(input_);
    if (!(std::ofstream(input_) << to_json(config) << '\n' << std::flush)) {
      throw MachineFault(fmt::format("cannot write {}: {}", input_.string(), std::strerror(errno)));
    }
    own_used_.clear();
    passed_.clear();
    if (!table_.empty()) fs::create_directories((trial.dir() / table_).parent_path());
    write_templates(config, trial);
    std::vector<std::string> command;
    command.reserve(command_.size());
    for (std::size_t i = 0; i < command_.size(); ++i) command.push_back(expand(i, config, trial));
    note_named_files(config, static_cast<WorkerTrial&>(trial));
    note_unpassed(config, static_cast<WorkerTrial&>(trial));
    if (in_trial_folder_) fs::current_path(trial.dir());

    const int status = reap(start(command));
    if (const auto signal = fatal_signal(status))
      throw ModelCrash("the command " + describe_exit(W_EXITCODE(0, *signal)));
    if (status != 0) throw std::runtime_error("the command " + describe_exit(status));
    Outputs outputs = table_.empty() ? Outputs() : read_output_table(trial.dir(), table_, units_);
    for (const auto& [name, output] :
         own_used_.contains("output") ? read_command_output(output_) : Outputs())
      outputs.set(name, output);
    return outputs;
  }

 private:
  static pid_t start(const std::vector<std::string>& command) {
    try {
      return spawn(command);
    } catch (const std::system_error& error) {
      throw MachineFault(error.what());
    }
  }

  Value own_value(const std::string& name, Trial& trial) {
    own_used_.insert(name);
    if (name == "seed") return trial.seed();
    if (name == "trial") return trial.number();
    if (name == "dir") return trial.dir().string();
    if (name == "checkpoint") return trial.checkpoint_dir().string();
    return (name == "input" ? input_ : output_).string();
  }

  const Value& pass(const std::string& name, const Config& config) {
    passed_.insert(name);
    return config.at(name);
  }

  void write_templates(const Config& config, Trial& trial) {
    std::vector<std::string> names = config.names();
    names.insert(names.end(), own_placeholders().begin(), own_placeholders().end());
    for (const InputTemplate& file : templates_) {
      file.write_in(trial.dir(), names, [&](const std::string& name) {
        return config.contains(name) ? pass(name, config) : own_value(name, trial);
      });
    }
  }

  std::string expand(std::size_t index, const Config& config, Trial& trial) {
    const std::string& argument = command_[index];
    const auto is_own = [](const Placeholder& found) {
      return std::ranges::count(own_placeholders(), found.name) > 0;
    };
    const auto is_known = [&](const Placeholder& found) {
      // ${NAME} is a shell's variable.
      return is_own(found) ||
             (config.contains(found.name) && !argument.substr(0, found.offset).ends_with('$'));
    };
    return fill_in(argument, 1, is_known, [&](const Placeholder& found) {
      if (is_own(found)) {
        const std::string text = spelling_of(own_value(found.name, trial));
        return index == shell_script_ ? for_shell(text, argument.substr(0, found.offset)) : text;
      }
      std::string text = spelling_of(pass(found.name, config));
      if (index == shell_script_ && !is_plain_word(text)) {
        throw std::runtime_error(fmt::format(
            R"(the shell would read the value of '{0}' as code. Put "{{{0}}}" after the script, as an argument of its own, and use "$0" in the script.)",
            found.name));
      }
      return text;
    });
  }

  // What a statically linked program reads is not seen, but it is likely to be told of it.
  void note_named_files(const Config& config, WorkerTrial& trial) const {
    std::vector<std::string> arguments(command_.begin() + 1, command_.end());
    for (const auto& parameter : config) arguments.push_back(spelling_of(parameter.value));
    for (const std::string& argument : arguments) {
      std::vector<std::string> words = shell_words(argument);
      words.insert(words.end(), {argument, argument.substr(argument.find('=') + 1)});
      for (const std::string& word : words) {
        if (is_file(word)) trial.note_named(word);
      }
    }
  }

  // A program that is given some by name can know of no other.
  void note_unpassed(const Config& config, WorkerTrial& trial) const {
    if (own_used_.contains("input") || (passed_.empty() && templates_.empty() && table_.empty()))
      return;
    Table unread;
    for (const auto& parameter : config) {
      if (!passed_.contains(parameter.name)) unread.set(parameter.name, List{Value(), false});
    }
    trial.note_unread(std::move(unread));
  }

  std::vector<std::string> command_;
  std::optional<std::size_t> shell_script_;
  std::vector<InputTemplate> templates_;
  fs::path table_;
  Table units_;
  bool in_trial_folder_;
  fs::path input_;
  fs::path output_;
  // What the latest trial's program was given: our own placeholders, and parameters.
  std::set<std::string> own_used_;
  std::set<std::string> passed_;
};

}  // namespace

LoadedModel load_command(const ModelSpec& model) {
  const bool in_trial_folder = runs_in_trial_folder(model);
  LoadedModel loaded;
  std::vector<InputTemplate> templates;
  for (const std::string& file : model.templates) {
    const InputTemplate added(file);
    if (added.place() == model.outputs ||
        std::ranges::count(templates, added.place(), &InputTemplate::place) > 0)
      throw InputError(fmt::format("two files would be named {} in the trial's folder. Rename one.",
                                   added.place().string()));
    templates.push_back(added);
    loaded.fingerprint.add_file(file, true);
  }
  std::vector<std::string> command = model.command;
  const fs::path program = find_program(command[0]);
  const auto is_template = [&model](const std::string& word) {
    return std::ranges::any_of(model.templates, [&word](const std::string& file) {
      std::error_code not_a_path;
      return fs::equivalent(file, word, not_a_path);
    });
  };
  const auto copy_of = [](const std::string& file) {
    return "{dir}/" + InputTemplate(file).place().string();
  };
  command[0] = is_template(command[0]) ? copy_of(command[0]) : program.string();
  if (!is_interpreter(program)) loaded.origin.set("file", program.lexically_normal().string());

  for (std::size_t i = 1; i < command.size(); ++i) {
    if (is_template(command[i])) {
      // A program may name its results after this argument, so a relative one stays so if it can.
      if (!in_trial_folder ||
          fs::path(command[i]).lexically_normal() != InputTemplate(command[i]).place())
        command[i] = copy_of(command[i]);
    } else if (is_script(command[i])) {
      loaded.fingerprint.add_file(command[i], true);
      if (loaded.origin.empty())
        loaded.origin.set("file", fs::absolute(command[i]).lexically_normal().string());
      if (in_trial_folder) command[i] = fs::absolute(command[i]);
    } else if (i == 1 && is_interpreter(program) && has_script_ending(command[i]) &&
               command[i].find_first_of("{ ") == std::string::npos) {
      throw InputError(fmt::format("there is no script '{}' in {}. Correct its path.", command[i],
                                   fs::current_path().string()));
    } else {
      for (const std::string& word : shell_words(command[i])) {
        if (is_script(word) && !is_interpreter(word)) loaded.fingerprint.add_file(word, true);
      }
    }
  }
  if (!is_interpreter(program)) loaded.fingerprint.add_file(program, true);
  loaded.model = std::make_unique<CommandModel>(std::move(command), std::move(templates), model);
  return loaded;
}

}  // namespace chronofleet::detail
