#include "exec/models/model_name.hpp"

#include <fmt/format.h>

#include "core/names.hpp"
#include "exec/installation.hpp"
#include "exec/models/plugin.hpp"

namespace chronofleet::detail {

namespace {

// In the order of the kinds.
constexpr std::array<std::string_view, 3> own_prefixes{"python", "plugin", "program"};

// Any other prefix is the kind of study that saved the model, and needs its opener.
ModelName saved_model(const std::string& kind, const std::filesystem::path& path) {
  std::vector<std::string> prefixes(own_prefixes.begin(), own_prefixes.end());
  for (const auto& helper : std::filesystem::directory_iterator(helper_file(""))) {
    if (const std::string file = helper.path().filename(); file.ends_with(opener_suffix))
      prefixes.push_back(file.substr(0, file.size() - opener_suffix.size()));
  }
  if (std::ranges::count(prefixes, kind) == 0) {
    throw InputError(
        "model", fmt::format("there is no kind of model '{}'. {}", kind, suggest(kind, prefixes)));
  }
  if (path.empty())
    throw InputError("model", fmt::format(R"('{0}:' is incomplete. Write "{0}:FOLDER".)", kind));
  return {ModelName::Kind::saved, path.extension() == ".json" ? path : path / (kind + ".json"),
          kind};
}

}  // namespace

ModelName parse_model(const ModelSpec& model) {
  using Kind = ModelName::Kind;
  if (!model.command.empty()) {
    if (const std::filesystem::path table = model.outputs;
        table.is_absolute() || std::ranges::count(table, "..") > 0) {
      throw InputError("model.outputs",
                       "it must lie in the trial's folder, or trials would share it. Give a plain "
                       "name, such as \"results.csv\".");
    }
    const auto names_folder = [](const std::string& word) {
      return word.find("{dir}") != std::string::npos;
    };
    if (model.cwd == "study" && !model.templates.empty() &&
        std::ranges::none_of(model.command, names_folder)) {
      throw InputError("model.cwd",
                       "there the program would read its templates as they are. Remove cwd, or "
                       "name the copies by \"{dir}/FILE\".");
    }
    if (!model.cwd.empty() && model.cwd != "study" && model.cwd != "trial") {
      throw InputError("model.cwd", fmt::format("'{}' is not a place to run in. {}", model.cwd,
                                                suggest(model.cwd, {"study", "trial"})));
    }
    return {.kind = Kind::command};
  }
  if (!model.pickle.empty() && model.name.starts_with("callable:"))
    return {.kind = Kind::callable, .member = model.name.substr(model.name.find(':') + 1)};
  const std::string& name = model.name;
  if (name.empty()) throw InputError("model", "no model is named. Give a name or a command.");
  const std::size_t first = name.find(':');
  if (first == std::string::npos) return {.member = name};

  const std::string prefix = name.substr(0, first);
  const auto* own = std::ranges::find(own_prefixes, prefix);
  if (own == own_prefixes.end()) return saved_model(prefix, name.substr(first + 1));
  const std::size_t last = name.rfind(':');
  if (last <= first + 1 || last + 1 == name.size()) {
    throw InputError("model",
                     fmt::format("'{}' is incomplete. Write \"{}:FILE:NAME\".", name, prefix));
  }
  return {static_cast<Kind>(own - own_prefixes.begin()), name.substr(first + 1, last - first - 1),
          name.substr(last + 1)};
}

bool runs_in_trial_folder(const ModelSpec& model) {
  return model.cwd.empty() ? !model.templates.empty() || !model.outputs.empty()
                           : model.cwd == "trial";
}

std::vector<std::string> worker_command(const ModelSpec& model) {
  const ModelName name = parse_model(model);
  if (name.kind == ModelName::Kind::python || !model.pickle.empty()) {
    return {python_interpreter(), helper_file("worker.py")};
  }
  if (name.kind == ModelName::Kind::program) return {std::filesystem::path(".") / name.file};
  return {helper_file("worker")};
}

}  // namespace chronofleet::detail
