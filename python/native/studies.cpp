#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <chronofleet/chronofleet.hpp>

#include "api/answer.hpp"
#include "api/stored_metric.hpp"
#include "convert.hpp"
#include "core/clock.hpp"
#include "core/interruption.hpp"
#include "core/json.hpp"
#include "store/reader.hpp"
#include "study/plan/outside_metric.hpp"
#include "study/plan/outside_searcher.hpp"
#include "study/plan/study_table.hpp"

namespace chronofleet::python {
namespace {

namespace fs = std::filesystem;

// Follows a study for Python. The study runs without the GIL, which each call here takes back.
// An exception from Python, Ctrl-C included, stops the study cleanly and is raised afterwards.
class Watcher final : public detail::OutsideSearcher, public detail::OutsideMetric {
 public:
  explicit Watcher(const nb::dict& request)
      : write_(request["write"]),
        ended_(request["ended"]),
        searcher_(request["searcher"]),
        metric_(request["metric"]),
        columns_(nb::cast<int>(request["columns"])) {}

  /// Not owning: the watcher outlives the study's run.
  std::shared_ptr<detail::OutsideSearcher> searcher() {
    return {std::shared_ptr<void>(), searcher_.is_none() ? nullptr : this};
  }

  std::shared_ptr<detail::OutsideMetric> metric() {
    return {std::shared_ptr<void>(), metric_.is_none() ? nullptr : this};
  }

  std::optional<double> measure(const std::vector<double>& values,
                                const std::vector<std::int64_t>& trials) override {
    std::optional<double> measured;
    if (!raised_) in_python([&] { measured = nb::cast<double>(metric_(values, trials)); });
    return measured;
  }

  std::optional<Suggestion> ask(std::int64_t number) override {
    std::optional<Suggestion> suggestion;
    in_python([&] {
      if (const nb::object answer = raised_ ? nb::none() : searcher_.attr("ask")(number);
          !answer.is_none())
        suggestion = {to_value(answer[0]).table(), to_value(answer[1]).table()};
    });
    return suggestion;
  }

  void decline(std::int64_t number) override {
    in_python([&] { searcher_.attr("decline")(number); });
  }

  void tell(const TrialRecord& trial, const std::vector<double>& margins,
            const Table& state) override {
    in_python([&] { searcher_.attr("tell")(to_python(trial), margins, to_python(Value(state))); });
  }

  Result watch(const std::function<Result(const Monitor&)>& action) {
    Monitor monitor = text_monitor([this](const std::string& text) { print(text); }, columns_);
    monitor.interrupted = [this] { return interrupted(); };
    if (!ended_.is_none())
      monitor.ended = [this](const TrialRecord& trial) {
        in_python([&] { ended_(to_python(trial)); });
      };
    Result result;
    try {
      const nb::gil_scoped_release free;
      result = action(monitor);
    } catch (const Interrupted&) {
      throw std::move(*raised_);
    }
    const bool fruitless = result.summary.at("counts").table().at("complete") == 0;
    print((fruitless && !raised_ ? describe(result) : "") + next_step(result) + "\n");
    if (raised_) throw std::move(*raised_);
    return result;
  }

 private:
  void in_python(const std::function<void()>& action) {
    const nb::gil_scoped_acquire gil;
    try {
      action();
    } catch (nb::python_error& error) {
      if (!raised_) raised_.emplace(std::move(error));
    }
  }

  void print(const std::string& text) {
    if (!write_.is_none()) in_python([&] { write_(to_python(std::string_view(text))); });
  }

  bool interrupted() {
    // Seldom, because each look may have to wait for another thread.
    if (!raised_ && detail::steady_seconds() >= next_look_) {
      in_python([] {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
      });
      next_look_ = detail::steady_seconds() + 0.04;
    }
    return raised_.has_value();
  }

  nb::object write_;
  nb::object ended_;
  nb::object searcher_;
  nb::object metric_;
  int columns_;
  double next_look_ = 0;
  std::optional<nb::python_error> raised_;
};

// Runs it without the GIL, and lets Ctrl-C through.
template <class Action>
auto interruptibly(const Action& action) {
  std::optional<nb::python_error> raised;
  const auto signalled = [&raised] {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) raised.emplace();
    return raised.has_value();
  };
  try {
    const nb::gil_scoped_release free;
    const detail::InterruptionScope scope(signalled, 0);
    return action();
  } catch (const detail::Interruption&) {
    throw std::move(*raised);
  }
}

std::vector<Status> statuses(nb::handle names) {
  std::vector<Status> parsed;
  for (const nb::handle name : names) parsed.push_back(parse_status(nb::cast<std::string>(name)));
  return parsed;
}

ModelSpec model_of(const nb::handle model, const nb::bytes& pickle) {
  ModelSpec spec = parse_study({{"model", to_value(model)}, {"doe", Table()}}).model;
  spec.pickle = to_string(pickle);
  return spec;
}

void bind_result(nb::module_& module) {
  nb::class_<Result>(module, "Result")
      .def_ro("dir", &Result::dir)
      .def_ro("begun", &Result::begun)
      .def("question", [](const Result& result) { return python::to_python(result.question); })
      .def("summary", [](const Result& result) { return python::to_python(result.summary); })
      .def(
          "describe",
          [](const Result& result) {
            return python::to_python(std::string_view(describe(result) + "\n" + next_step(result)));
          })
      .def("trials",
           [](const Result& result) {
             nb::list trials;
             for (const TrialRecord& trial : interruptibly([&] { return result.trials(false); }))
               trials.append(to_python(trial));
             return trials;
           })
      .def("table", [](const Result& result) {
        nb::list rows;
        result.tabulate([&rows](const List& row) { rows.append(python::to_python(Value(row))); });
        return rows;
      });
  module.def("load", [](const fs::path& dir) { return interruptibly([&] { return load(dir); }); });
  module.def("analyze", [](const fs::path& dir, const nb::dict& question) {
    const Table asked = to_value(question).table();
    return interruptibly([&] { return analyze(dir, asked); });
  });
  module.def("check_steps", [](const fs::path& dir, const std::string& step) {
    const StepCheck found = interruptibly([&] { return check(dir, step); });
    List effects;
    for (const auto& [subject, change, allowance, survives, words] : found.effects) {
      effects.emplace_back(Table{{"subject", subject},
                                 {"change", change},
                                 {"allowance", allowance},
                                 {"survives", survives},
                                 {"words", words}});
    }
    return python::to_python(Value(Table{{"step", found.step},
                                         {"values", found.values},
                                         {"trials", List(found.trials.begin(), found.trials.end())},
                                         {"effects", std::move(effects)},
                                         {"survives", found.survives},
                                         {"text", found.text}}));
  });
  module.def("check_study",
             [](const fs::path& dir, double begun) { (void)detail::StoreReader(dir, begun); });
  module.def("answer", [](const fs::path& dir) {
    return interruptibly([&] { return detail::read_answer(dir); });
  });
  module.def("option_names", [] {
    Table tables;
    for (const auto& [table, names] : detail::option_names())
      tables.set(table, List(names.begin(), names.end()));
    return python::to_python(Value(std::move(tables)));
  });
  module.def("report_html", [](const fs::path& dir) {
    const std::string html = interruptibly([&] { return detail::report_html(dir); });
    return nb::bytes(html.data(), html.size());
  });
  module.def("outputs", [](const fs::path& dir, std::int64_t number) {
    return python::to_python(Result{dir, {}}.trial(number).outputs);
  });
  module.def("stored_study", [](const fs::path& dir) {
    return to_python(detail::parse_json(detail::StoreReader(dir).meta("study").value_or("")));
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
    study.model.origin = to_value(request["origin"]).table();
    for (const auto [name, columns] : nb::cast<nb::dict>(request["frames"]))
      study.frames.set(nb::cast<std::string>(name), to_value(columns).table());
    const StartOptions options{
        .out = nb::cast<std::string>(request["out"]),
        .resume = nb::cast<bool>(request["resume"]),
        .retry = statuses(request["retry"]),
        .accept_model_change = nb::cast<bool>(request["accept_model_change"])};
    Watcher watcher(request);
    study.outside_searcher = watcher.searcher();
    study.outside_metric = watcher.metric();
    return watcher.watch([&](const Monitor& monitor) { return run(study, options, monitor); });
  });
  module.def("resume", [](const nb::dict& request) {
    const auto dir = nb::cast<fs::path>(request["dir"]);
    ResumeOptions options{.retry = statuses(request["retry"]),
                          .accept_model_change = nb::cast<bool>(request["accept_model_change"]),
                          .run = to_value(request["run"]).table()};

    if (!request["model"].is_none()) {
      options.model = model_of(request["model"], nb::cast<nb::bytes>(request["pickle"]));
      options.model->origin = to_value(request["origin"]).table();
    }
    Watcher watcher(request);
    options.outside_searcher = watcher.searcher();
    options.outside_metric =
        nb::cast<bool>(request["stored_metric"]) ? detail::stored_metric(dir) : watcher.metric();
    return watcher.watch([&](const Monitor& monitor) { return resume(dir, options, monitor); });
  });
}

}  // namespace chronofleet::python
