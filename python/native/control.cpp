#include "control.hpp"

#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <chronofleet/profile.hpp>

#include "env/planner.hpp"

namespace chronofleet::python {

using namespace detail;

SavedState to_saved_state(nb::handle state) {
  const auto [row, parameters, saved] = nb::cast<std::tuple<nb::bytes, nb::dict, nb::bytes>>(state);
  return {to_string(row), to_value(parameters).table(), to_string(saved)};
}

std::vector<ActionNumber> to_action_numbers(nb::handle numbers) {
  std::vector<ActionNumber> action;
  for (const nb::handle number : numbers) {
    const auto [offset, bytes, whole, low, high] =
        nb::cast<std::tuple<std::size_t, std::size_t, bool, double, double>>(number);
    action.push_back({offset, bytes, whole, low, high});
  }
  return action;
}

void bind_control(nb::module_& module) {
  module.def("profile_at", [](const nb::dict& value, std::vector<double> times) {
    const Profile profile(to_value(value));
    for (double& time : times) time = profile(time);
    return times;
  });
  nb::class_<Planner>(module, "Planner")
      .def(nb::new_([](std::size_t horizon, std::size_t samples, std::size_t knots, double noise,
                       std::uint64_t seed, std::size_t width) {
        return Planner({horizon, samples, knots, noise, seed}, width);
      }))
      .def("ask", &Planner::ask)
      .def("tell",
           [](Planner& planner, const std::vector<double>& returns) { planner.tell(returns); })
      .def("act", [](Planner& planner, nb::handle numbers, std::size_t bytes) {
        const std::vector<double> planned = planner.act();
        std::vector<std::byte> action(bytes);
        for (std::size_t i = 0; const ActionNumber& number : to_action_numbers(numbers))
          number.write(planned.at(i++), action.data());
        return nb::bytes(action.data(), action.size());
      });
}

}  // namespace chronofleet::python
