#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <chronofleet/study.hpp>
#include <cstddef>

#include "control.hpp"
#include "env/batch.hpp"
#include "env/native_task.hpp"
#include "env/shard.hpp"
#include "env/shard_process.hpp"
#include "python_simulations.hpp"

namespace chronofleet::python {
namespace {

using namespace detail;
using Rows = nb::ndarray<std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

std::span<std::byte> bytes_of(const Rows& rows) {
  return std::as_writable_bytes(std::span(rows.data(), rows.size()));
}

nb::bytes to_bytes(const std::string& text) { return nb::bytes(text.data(), text.size()); }

Packing to_packing(nb::handle packing) {
  using Fields =
      std::tuple<std::size_t, std::size_t, bool, std::vector<double>, std::vector<double>>;
  Packing result{nb::cast<std::size_t>(packing.attr("bytes"))};
  for (const nb::handle reals : packing.attr("reals")) {
    auto [offset, count, doubles, low, high] = nb::cast<Fields>(reals);
    result.reals.push_back({offset, count, doubles, std::move(low), std::move(high)});
  }
  return result;
}

nb::dict offsets_in(const Layout& layout) {
  constexpr std::size_t transition = offsetof(RowHead, transition);
  return to_python(Table{{"seed", offsetof(RowHead, seed)},
                         {"episodes", offsetof(RowHead, episodes)},
                         {"steps", offsetof(RowHead, steps)},
                         {"reward", transition + offsetof(Transition, reward)},
                         {"terminated", transition + offsetof(Transition, terminated)},
                         {"truncated", transition + offsetof(Transition, truncated)},
                         {"diverged", transition + offsetof(Transition, diverged)},
                         {"crashed", transition + offsetof(Transition, crashed)},
                         {"began", transition + offsetof(Transition, began)},
                         {"action", layout.action_offset},
                         {"observation", layout.results_offset},
                         {"measures", layout.results_offset + layout.measures_offset},
                         {"final_observation", layout.final_results_offset},
                         {"final_measures", layout.final_results_offset + layout.measures_offset},
                         {"end", layout.row_bytes}});
}

nb::dict describe_task(const std::string& name) {
  const NativeTask loaded = load_native_task(name);
  const std::unique_ptr<Task> task = loaded.make();
  const TaskInfo info = task->info();
  Table defaults;
  for (const ParameterInfo& parameter : info.parameters)
    defaults.set(parameter.name, parameter.fallback);
  List measures;
  for (const OutputInfo& measure : info.measures) measures.emplace_back(measure.name);
  nb::dict described = to_python(Table{{"version", info.version},
                                       {"parameters", defaults},
                                       {"measures", measures},
                                       {"control_step", info.control_step},
                                       {"substeps", info.substeps},
                                       {"max_episode_steps", info.max_episode_steps}});
  const auto bounds = [](const Box& box) { return nb::make_tuple(box.low, box.high); };
  described["observation_space"] = bounds(task->observation_space());
  described["action_space"] = bounds(task->action_space());
  described["files"] = loaded.files;
  nb::dict observed;
  for (const auto& [key, shape] : loaded.observed) observed[key.c_str()] = shape;
  described["observed"] = observed;
  return described;
}

ParameterSpace parameter_space(const nb::dict& given, const nb::dict& defaults) {
  std::vector<ParameterInfo> declared;
  for (const auto [name, fallback] : defaults)
    declared.push_back({nb::cast<std::string>(name), to_value(fallback)});
  const Table study{{"model", "task"}, {"parameters", to_value(given)}, {"doe", Table()}};
  return {parse_study(study).parameters, declared};
}

// `source` is a runner, unless there is a `native` task. Only a task has `timing`.
std::unique_ptr<Simulation> simulation_of(nb::handle source, const TaskFactory& native,
                                          nb::handle timing) {
  if (timing.is_none()) return gymnasium_simulation(nb::borrow(source));
  const auto [control_step, substeps] = nb::cast<std::tuple<double, std::int64_t>>(timing);
  if (!native) return python_task(nb::borrow(source), control_step, substeps);
  return std::make_unique<TaskSimulation>(native, control_step, substeps);
}

// Such as KeyboardInterrupt and SystemExit.
bool is_interruption(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const nb::python_error& error) {
    return !error.matches(PyExc_Exception);
  } catch (...) {
    return false;
  }
}

// Python's simulations need the GIL, and so get one thread.
class HostedShard {
 public:
  HostedShard(const Layout& layout, const Rows& rows, const nb::list& sources,
              const std::vector<ParameterSpace>& spaces, const nb::dict& options)
      : rows_(rows),
        native_(nb::isinstance<nb::str>(sources[0])),
        task_(native_ ? load_native_task(nb::cast<std::string>(sources[0])) : NativeTask()),
        timed_(nb::cast<bool>(options["timed"])),
        shard_(layout, bytes_of(rows), environments(sources, spaces, options),
               native_ ? nb::cast<std::size_t>(options["threads"]) : 1, is_interruption) {}

  void run() {
    std::optional<nb::gil_scoped_release> free;
    if (native_) free.emplace();
    timed_ ? shard_.run_timed() : shard_.run();
  }

  void build(std::size_t index) {
    if (task_.check) task_.check(shard_.at(index).parameters());
    shard_.at(index).build();
  }
  void adopt(std::size_t index) {
    shard_.at(index).adopt(EnvironmentRow(shard_.layout(), bytes_of(rows_), index));
  }
  void release(std::size_t index) {
    EnvironmentRow(shard_.layout(), bytes_of(rows_), index).head().order = Order::none;
    shard_.at(index).release();
  }
  [[nodiscard]] double cost(std::size_t index) const { return shard_.cost(index); }

  nb::tuple save(std::size_t index) {
    Environment& environment = shard_.at(index);
    const std::string saved = environment.simulation().save();
    return nb::make_tuple(to_python(environment.parameters()), to_bytes(saved));
  }

  // A state or None for each row.
  void restore(const nb::list& given) {
    std::vector<std::optional<SavedState>> states;
    for (const nb::handle state : given)
      states.push_back(state.is_none() ? std::nullopt : std::optional(to_saved_state(state)));
    for_each([&](Environment& environment, EnvironmentRow row, std::size_t index) {
      if (const auto& state = states.at(index)) environment.restore(*state, row);
    });
  }

  // For each row, its plans of this `length`, one after another. Returns what each is worth.
  std::vector<std::vector<double>> roll_out(nb::handle state, nb::handle numbers,
                                            const std::string& reward, std::size_t length,
                                            const std::vector<std::string>& measures,
                                            const std::vector<std::vector<double>>& plans) {
    const SavedState start = to_saved_state(state);
    std::vector<Rollout> rollouts;
    rollouts.reserve(plans.size());
    while (rollouts.size() < plans.size())
      rollouts.emplace_back(shard_.layout(), to_action_numbers(numbers), reward, measures);
    std::vector<std::vector<double>> returns(plans.size());
    for_each([&](Environment& environment, EnvironmentRow row, std::size_t index) {
      for (std::span rest(plans.at(index)); !rest.empty(); rest = rest.subspan(length))
        returns[index].push_back(rollouts[index].run(environment, row, start, rest.first(length)));
    });
    return returns;
  }

  void set_parameters(std::size_t index, const ParameterSpace& space) {
    shard_.at(index).set_parameters(space);
  }

  bool has_state(std::size_t index) { return shard_.at(index).has_state(); }

  nb::tuple render(std::size_t index) {
    const Image image = dynamic_cast<TaskSimulation&>(shard_.at(index).simulation()).render();
    return nb::make_tuple(image.height, image.width,
                          nb::bytearray(image.pixels.data(), image.pixels.size()));
  }

 private:
  void for_each(const Shard::Job& job) {
    std::optional<nb::gil_scoped_release> free;
    if (native_) free.emplace();
    shard_.for_each(job);
  }

  std::vector<Environment> environments(const nb::list& sources,
                                        const std::vector<ParameterSpace>& spaces,
                                        const nb::dict& options) {
    const EpisodeOptions episodes{nb::cast<std::int64_t>(options["max_episode_steps"]),
                                  nb::cast<std::int64_t>(options["action_repeat"])};
    std::vector<Environment> made;
    made.reserve(spaces.size());  // They must not move: a task may keep its Parameters.
    for (std::size_t i = 0; i < spaces.size(); ++i)
      made.emplace_back(simulation_of(sources[i], task_.make, options["timing"]), spaces[i],
                        episodes);
    return made;
  }

  Rows rows_;
  bool native_;
  NativeTask task_;
  bool timed_;
  Shard shard_;
};

void bind_processes(nb::module_& module) {
  nb::class_<ShardProcess>(module, "ShardProcess")
      .def(nb::init<const std::filesystem::path&, int>())
      .def("send", [](ShardProcess& process,
                      const nb::bytes& request) { process.send(to_string(request)); })
      .def("receive",
           [](ShardProcess& process, double seconds) -> nb::object {
             const auto reply = [&] {
               const nb::gil_scoped_release free;
               return process.receive(seconds);
             }();
             return reply ? nb::object(to_bytes(*reply)) : nb::none();
           })
      .def("dismiss", [](ShardProcess& process) { process.worker().dismiss(); })
      .def("kill", [](ShardProcess& process) { process.worker().kill(); })
      .def("cause_of_end", [](ShardProcess& process) {
        return process.worker().ended() ? std::optional(process.worker().cause()) : std::nullopt;
      });
  module.def("open_memory_file", &open_memory_file);
  module.def("serve_requests", [](const nb::callable& answer) {
    const nb::gil_scoped_release free;
    serve_requests([&answer](const std::string& request) {
      const nb::gil_scoped_acquire gil;
      return to_string(nb::cast<nb::bytes>(answer(to_bytes(request))));
    });
  });
}

}  // namespace

void bind_environments(nb::module_& module) {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Reject& reject) {
      PyErr_SetString(nb::module_::import_("chronofleet").attr("Reject").ptr(), reject.what());
    }
  });
  module.def("built_in_task_ids", &built_in_task_ids);
  module.def("describe_task", &describe_task);
  nb::class_<Layout>(module, "Layout")
      .def(nb::new_([](nb::handle action, nb::handle observation, std::size_t measures) {
        return lay_out(to_packing(action), to_packing(observation), measures);
      }))
      .def("offsets", &offsets_in);
  nb::class_<ParameterSpace>(module, "ParameterSpace")
      .def(nb::new_(&parameter_space))
      .def("draw", [](const ParameterSpace& space, std::uint64_t seed, std::int64_t episode) {
        return to_python(space.draw(seed, episode));
      });
  nb::class_<Batch>(module, "Batch")
      .def(
          "__init__",
          [](Batch* batch, const Layout& layout, const Rows& rows) {
            new (batch) Batch(layout, bytes_of(rows));
          },
          nb::keep_alive<1, 3>())
      .def("order_reset", &Batch::order_reset)
      .def("order_step",
           [](Batch& batch, int autoreset) { batch.order_step(static_cast<Autoreset>(autoreset)); })
      .def("abandon", &Batch::abandon)
      .def("skip_episode", &Batch::skip_episode)
      .def("eventful", &Batch::eventful);
  nb::class_<HostedShard>(module, "Shard")
      .def(nb::init<const Layout&, const Rows&, const nb::list&, const std::vector<ParameterSpace>&,
                    const nb::dict&>())
      .def("run", &HostedShard::run)
      .def("build", &HostedShard::build)
      .def("adopt", &HostedShard::adopt)
      .def("release", &HostedShard::release)
      .def("cost", &HostedShard::cost)
      .def("set_parameters", &HostedShard::set_parameters)
      .def("save", &HostedShard::save)
      .def("restore", &HostedShard::restore)
      .def("roll_out", &HostedShard::roll_out)
      .def("has_state", &HostedShard::has_state)
      .def("render", &HostedShard::render);
  bind_processes(module);
  bind_control(module);
}

}  // namespace chronofleet::python
