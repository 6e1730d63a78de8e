#include "exec/worker.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "convert.hpp"
#include "core/names.hpp"
#include "core/secrets.hpp"
#include "exec/models/chrono_version.hpp"
#include "exec/models/model_name.hpp"
#include "exec/models/native_model.hpp"

namespace chronofleet::python {
namespace {

// Python may keep this for longer than the trial lives.
struct TrialHandle {
  [[nodiscard]] detail::WorkerTrial& get() const {
    if (trial == nullptr) throw std::runtime_error("this trial has ended");
    return *trial;
  }

  detail::WorkerTrial* trial = nullptr;
};

// Python's calls return a status, and the outputs or the error.
template <class... Arguments>
Outputs call_python(nb::handle call, const Arguments&... arguments) {
  try {
    const auto [status, result] = nb::cast<std::tuple<std::string, nb::object>>(call(arguments...));
    if (status == "complete") return to_outputs(result);
    if (status == "rejected") throw Reject(nb::cast<std::string>(result));
    throw std::runtime_error(nb::cast<std::string>(result));
  } catch (const nb::python_error& error) {
    throw std::runtime_error(error.what());
  }
}

class PythonModel final : public Model {
 public:
  explicit PythonModel(nb::handle call) : call_(call) {}

  Outputs simulate(const Config& config, Trial& trial) override {
    const nb::gil_scoped_acquire gil;
    const nb::object handle = nb::cast(TrialHandle{static_cast<detail::WorkerTrial*>(&trial)});
    const auto expire = [](TrialHandle* held) { held->trial = nullptr; };
    const std::unique_ptr<TrialHandle, decltype(expire)> until_return(
        nb::cast<TrialHandle*>(handle));
    return call_python(call_, to_python(config), handle);
  }

 private:
  nb::handle call_;
};

// A model that is not Python, with an objective that is.
class ScoredModel final : public Model {
 public:
  ScoredModel(std::unique_ptr<Model> model, nb::handle score)
      : model_(std::move(model)), score_(score) {}

  [[nodiscard]] ModelInfo info() const override {
    ModelInfo info = model_->info();
    if (!info.outputs.empty()) info.outputs.push_back({"objective"});
    return info;
  }

  Outputs simulate(const Config& config, Trial& trial) override {
    const Outputs outputs = model_->simulate(config, trial);
    const nb::gil_scoped_acquire gil;
    return call_python(score_, to_python(outputs), trial.seed());
  }

 private:
  std::unique_ptr<Model> model_;
  nb::handle score_;
};

// `load(file, name, pickle, file_use)` returns what to call, its source files, hashes of other
// parts, and its origin.
int serve(const nb::callable& load) {
  using Kind = detail::ModelName::Kind;
  nb::object call;
  const nb::gil_scoped_release free;
  return detail::serve([&](const ModelSpec& spec, const std::shared_ptr<detail::FileUse>& use) {
    const detail::ModelName name = detail::parse_model(spec);
    const bool native = name.kind != Kind::python && name.kind != Kind::callable;
    detail::LoadedModel loaded = native ? detail::load_native_model(spec) : detail::LoadedModel();
    const nb::gil_scoped_acquire gil;
    try {
      const auto [function, files, parts, origin] =
          nb::cast<std::tuple<nb::object, std::vector<std::filesystem::path>, nb::dict, nb::dict>>(
              load(native ? "" : name.file, name.member,
                   nb::bytes(spec.pickle.data(), spec.pickle.size()), use));
      call = function;
      if (native) {
        loaded.model = std::make_unique<ScoredModel>(std::move(loaded.model), call);
      } else {
        loaded.model = std::make_unique<PythonModel>(call);
      }
      for (const auto& file : files) loaded.fingerprint.add_file(file);
      for (const auto [part, hash] : parts)
        loaded.fingerprint.add_text(nb::cast<std::string>(part), nb::cast<std::string>(hash));
      for (const Value known = to_value(origin); const auto& [key, fact] : known.table())
        loaded.origin.set(key, fact);
      return loaded;
    } catch (const nb::python_error& error) {
      throw InputError(nb::str(error.value()).c_str());
    }
  });
}

}  // namespace

void bind_worker(nb::module_& module) {
  nb::class_<TrialHandle>(module, "Trial")
      .def("number", [](const TrialHandle& handle) { return handle.get().number(); })
      .def("seed", [](const TrialHandle& handle) { return handle.get().seed(); })
      .def("dir", [](const TrialHandle& handle) { return handle.get().dir(); })
      .def("checkpoint_dir",
           [](const TrialHandle& handle) { return handle.get().checkpoint_dir(); })
      .def("derive", [](const TrialHandle& handle,
                        const nb::dict& params) { handle.get().derive(to_value(params).table()); })
      .def("note_surrogate",
           [](const TrialHandle& handle) { handle.get().warn(detail::calls_surrogate); })
      .def("note_unread",
           [](const TrialHandle& handle, const nb::dict& unread) {
             handle.get().note_unread(to_value(unread).table());
           })
      .def("report", [](const TrialHandle& handle, double step, const nb::dict& metrics) {
        Named<double> named;
        for (const auto [name, metric] : metrics)
          named.set(nb::cast<std::string>(name), nb::cast<double>(metric));
        try {
          handle.get().report(step, named);
          return true;
        } catch (const detail::Pruned&) {
          return false;
        }
      });
  nb::class_<detail::FileUse>(module, "FileUse")
      .def("leave_out", &detail::FileUse::leave_out)
      .def("note", [](detail::FileUse& use, const nb::bytes& path) { use.note(to_string(path)); });
  module.def("serve", &serve);
  module.def("chrono_version_of", &detail::chrono_version_of);
  module.def("is_secret_name",
             [](const std::string& name) { return detail::is_secret_name(name); });
  module.def("is_typed_secret", [](const nb::bytes& name, const nb::bytes& text) {
    return detail::is_typed_secret(to_string(name), to_string(text));
  });
  module.def("secrets", [] {
    nb::list found;
    for (const detail::Secrets secrets; const auto& [name, value, distinctive] : secrets.all())
      found.append(nb::make_tuple(nb::bytes(name.c_str()), nb::bytes(value.c_str()), distinctive));
    return found;
  });
  module.def("nearest_name", [](const std::string& name, const std::vector<std::string>& valid) {
    return detail::nearest_name(name, valid).value_or("");
  });
  module.def("suggest", [](const std::string& name, const std::vector<std::string>& valid) {
    return detail::suggest(name, valid);
  });
}

}  // namespace chronofleet::python
