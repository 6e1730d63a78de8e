#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <chronofleet/chronofleet.hpp>

#include "convert.hpp"
#include "core/clock.hpp"
#include "store/reader.hpp"

namespace chronofleet::python {
namespace {

namespace fs = std::filesystem;

// Runs a study without the GIL, taking it back only to print and to look for Ctrl-C.
// `write` may be None, for silence.
Result watched(const nb::handle write, int columns,
               const std::function<Result(const Monitor&)>& action) {
  std::optional<nb::python_error> raised;
  const auto print = [&](const std::string& text) {
    const nb::gil_scoped_acquire gil;
    try {
      if (!write.is_none()) write(to_python(std::string_view(text)));
    } catch (nb::python_error& error) {
      // Python may deliver Ctrl-C here. A stream that has closed is no reason to stop.
      if (!error.matches(PyExc_Exception)) raised.emplace(std::move(error));
    }
  };
  Monitor monitor = text_monitor(print, columns);
  monitor.interrupted = [&, next_look = 0.0]() mutable {
    // Seldom, because each look may have to wait for another thread.
    if (!raised && detail::steady_seconds() >= next_look) {
      const nb::gil_scoped_acquire gil;
      if (PyErr_CheckSignals() != 0) raised.emplace();
      next_look = detail::steady_seconds() + 0.04;
    }
    return raised.has_value();
  };
  Result result = [&] {
    const nb::gil_scoped_release free;
    return action(monitor);
  }();
  const bool fruitless = result.summary.at("counts").table().at("complete") == 0;
  print((fruitless && !raised ? describe(result) : "") + next_step(result) + "\n");
  if (raised) throw std::move(*raised);
  return result;
}

ModelSpec model_of(const nb::handle model, const nb::bytes& pickle) {
  ModelSpec spec = parse_study({{"model", to_value(model)}, {"doe", Table()}}).model;
  spec.pickle = to_string(pickle);
  return spec;
}

nb::dict to_python(const TrialRecord& trial) {
  nb::list reports;
  for (const Report& report : trial.reports) {
    nb::dict metrics;
    for (const auto& [name, metric] : report.metrics) metrics[name.c_str()] = metric;
    reports.append(nb::make_tuple(report.step, metrics));
  }
  nb::dict fields =
      python::to_python(Table{{"number", trial.number},
                              {"status", std::string(chronofleet::to_string(trial.status))},
                              {"params", trial.params},
                              {"objective", trial.objective ? *trial.objective : Value()},
                              {"error", trial.error.empty() ? Value() : trial.error},
                              {"log", trial.log},
                              {"seed", trial.seed},
                              {"attempt", trial.attempt},
                              {"started", trial.started},
                              {"seconds", trial.seconds}});
  fields["reports"] = reports;
  fields["_outputs"] = python::to_python(trial.outputs);
  return fields;
}

void bind_result(nb::module_& module) {
  nb::class_<Result>(module, "Result")
      .def_ro("dir", &Result::dir)
      .def("summary", [](const Result& result) { return python::to_python(result.summary); })
      .def(
          "describe",
          [](const Result& result) {
            return python::to_python(std::string_view(describe(result) + "\n" + next_step(result)));
          })
      .def("trials",
           [](const Result& result) {
             nb::list trials;
             for (const TrialRecord& trial : result.trials(false)) trials.append(to_python(trial));
             return trials;
           })
      .def("table", [](const Result& result) {
        nb::list rows;
        result.tabulate([&rows](const List& row) { rows.append(python::to_python(Value(row))); });
        return rows;
      });
  module.def("load", &load, nb::call_guard<nb::gil_scoped_release>());
  module.def("outputs", [](const fs::path& dir, std::int64_t number) {
    return python::to_python(Result{dir, {}}.trial(number).outputs);
  });
  module.def("stored_pickle", [](const fs::path& dir) {
    const std::string pickle = detail::StoreReader(dir).meta("pickle").value_or("");
    return nb::bytes(pickle.data(), pickle.size());
  });
}

}  // namespace

void bind_studies(nb::module_& module) {
  bind_result(module);
  module.def("run", [](const nb::dict& request) {
    Study study = parse_study(to_value(request["study"]).table());
    study.model.pickle = to_string(nb::cast<nb::bytes>(request["pickle"]));
    const StartOptions options{.out = nb::cast<std::string>(request["out"]),
                               .resume = nb::cast<bool>(request["resume"])};
    return watched(request["write"], nb::cast<int>(request["columns"]),
                   [&](const Monitor& monitor) { return run(study, options, monitor); });
  });
  module.def("resume", [](const nb::dict& request) {
    const auto dir = nb::cast<fs::path>(request["dir"]);
    ResumeOptions options{.accept_model_change = nb::cast<bool>(request["accept_model_change"]),
                          .run = to_value(request["run"]).table()};
    for (const nb::handle status : request["retry"])
      options.retry.push_back(parse_status(nb::cast<std::string>(status)));
    if (!request["model"].is_none())
      options.model = model_of(request["model"], nb::cast<nb::bytes>(request["pickle"]));
    return watched(request["write"], nb::cast<int>(request["columns"]),
                   [&](const Monitor& monitor) { return resume(dir, options, monitor); });
  });
}

}  // namespace chronofleet::python
