#include "exec/worker.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "convert.hpp"
#include "core/names.hpp"
#include "exec/model_name.hpp"

namespace chronofleet::python {
namespace {

// Python may keep this for longer than the trial lives.
struct TrialHandle {
  [[nodiscard]] Trial& get() const {
    if (trial == nullptr) throw std::runtime_error("this trial has ended");
    return *trial;
  }

  Trial* trial = nullptr;
};

// `call(config, trial)` returns a status, and the outputs or the error.
class PythonModel final : public Model {
 public:
  explicit PythonModel(nb::handle call) : call_(call) {}

  Outputs simulate(const Config& config, Trial& trial) override {
    const nb::gil_scoped_acquire gil;
    const nb::object handle = nb::cast(TrialHandle{&trial});
    try {
      const auto [status, result] =
          nb::cast<std::tuple<std::string, nb::object>>(call_(to_python(config), handle));
      nb::cast<TrialHandle&>(handle).trial = nullptr;
      if (status == "complete") return to_outputs(result);
      if (status == "rejected") throw Reject(nb::cast<std::string>(result));
      throw std::runtime_error(nb::cast<std::string>(result));
    } catch (const nb::python_error& error) {
      nb::cast<TrialHandle&>(handle).trial = nullptr;
      throw std::runtime_error(error.what());
    }
  }

 private:
  nb::handle call_;
};

// `load(file, name, pickle)` returns the model's `call`, its source files, and hashes of other
// parts.
int serve(const nb::callable& load) {
  nb::object call;
  const nb::gil_scoped_release free;
  return detail::serve([&](const ModelSpec& spec) {
    const detail::ModelName name = detail::parse_model(spec);
    const nb::gil_scoped_acquire gil;
    try {
      const auto [function, files, parts] =
          nb::cast<std::tuple<nb::object, std::vector<std::filesystem::path>, nb::dict>>(
              load(name.file, name.member, nb::bytes(spec.pickle.data(), spec.pickle.size())));
      call = function;
      detail::LoadedModel loaded{std::make_unique<PythonModel>(call)};
      for (const auto& file : files) loaded.fingerprint.add_file(file);
      for (const auto [part, hash] : parts)
        loaded.fingerprint.add_text(nb::cast<std::string>(part), nb::cast<std::string>(hash));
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
      .def("report", [](const TrialHandle& handle, double step, const nb::dict& metrics) {
        Named<double> named;
        for (const auto [name, metric] : metrics)
          named.set(nb::cast<std::string>(name), nb::cast<double>(metric));
        handle.get().report(step, named);
      });
  module.def("serve", &serve);
  module.def("suggest", [](const std::string& name, const std::vector<std::string>& valid) {
    return detail::suggest(name, valid);
  });
}

}  // namespace chronofleet::python
