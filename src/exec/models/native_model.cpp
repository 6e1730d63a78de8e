#include "exec/models/native_model.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "core/names.hpp"
#include "exec/installation.hpp"
#include "exec/models/command_model.hpp"
#include "exec/models/model_name.hpp"
#include "exec/models/plugin.hpp"

namespace chronofleet {
namespace detail {
namespace {

namespace fs = std::filesystem;

const ModelRegistry& open_plugin(const fs::path& file) {
  return *static_cast<const ModelRegistry*>(plugin_registry(file, "model"));
}

// Chrono's own starts from an unpredictable seed.
std::function<void(std::uint32_t)> seeding() {
  void* chrono = dlopen("libChrono_core.so", RTLD_LAZY | RTLD_NOLOAD);
  auto* const set_seed =
      reinterpret_cast<void (*)(double)>(dlsym(chrono, "_ZN6chrono8ChRandom7SetSeedEd"));
  return [set_seed](std::uint32_t seed) {
    std::srand(seed);
    if (set_seed != nullptr) set_seed(seed);
  };
}

LoadedModel load_from(const ModelRegistry& registry, const ModelName& name, const fs::path& file) {
  const auto* make = registry.find(name.member);
  if (make == nullptr) {
    throw InputError(fmt::format("{} has no model '{}'. {}", name.file, name.member,
                                 suggest(name.member, registry.names())));
  }
  LoadedModel loaded{.model = (*make)(), .seed = seeding()};
  loaded.fingerprint.add_file(file);
  loaded.origin.set("file", file.string());
  return loaded;
}

LoadedModel load_built_in(const std::string& name) {
  const std::vector<std::string> names = built_in_names();
  if (std::ranges::find(names, name) == names.end()) {
    throw InputError(fmt::format(
        "there is no built-in model '{}'. {} Your own model is \"python:FILE:FUNCTION\", "
        "\"plugin:FILE:NAME\" or {{ command = [...] }}.",
        name,
        names.empty() ? "This chronofleet was built without Chrono, so it has none."
                      : suggest(name, names)));
  }
  LoadedModel loaded{open_plugin(helper_file("models.so")).at(name)()};
  const std::string version = loaded.model->info().version;
  loaded.fingerprint.add_text("the version of " + name, version.substr(0, version.find(';')));
  return loaded;
}

LoadedModel load_saved(const std::string& kind, const std::string& file) {
  if (std::error_code ignored; !fs::is_regular_file(file, ignored)) {
    throw InputError(
        fmt::format("there is no file {}. Name the folder of a [{}] study that has ended.",
                    fs::absolute(file).lexically_normal().string(), kind));
  }
  Fingerprint fingerprint;
  fingerprint.add_file(file);
  const auto open = *static_cast<const ModelOpener*>(
      plugin_registry(helper_file(kind) += opener_suffix, "opener"));
  return {open((std::ostringstream() << std::ifstream(file).rdbuf()).str(), file), fingerprint};
}

}  // namespace

std::vector<std::string> built_in_names() { return built_in_registry_names("model"); }

LoadedModel load_native_model(const ModelSpec& model) {
  const ModelName name = parse_model(model);
  if (name.kind == ModelName::Kind::command) return load_command(model);
  if (name.kind == ModelName::Kind::built_in) return load_built_in(name.member);
  if (name.kind == ModelName::Kind::saved) return load_saved(name.member, name.file);
  const fs::path file = fs::absolute(name.file).lexically_normal();
  return load_from(open_plugin(file), name, file);
}

void serve_linked_models(const ModelRegistry& registry) {
  if (!started_as_worker()) return;
  std::exit(serve([&registry](const ModelSpec& model, const auto& /*file_use*/) {
    return load_from(registry, parse_model(model), fs::read_symlink("/proc/self/exe"));
  }));
}

}  // namespace detail

ModelSpec linked_model(const std::string& name) {
  if (detail::started_as_worker()) {
    // Otherwise each worker would start the study again, without end.
    throw InputError("call chronofleet::serve_if_worker() at the start of main().");
  }
  return fmt::format("program:{}:{}", std::filesystem::read_symlink("/proc/self/exe").string(),
                     name);
}

}  // namespace chronofleet
