// quadruped_loop ROBOTS STEPS: reads a cycle of actions, steps the robots' physics in turn on one
// thread, with no observations or rewards, and prints the seconds.

#include <chrono>
#include <chronofleet/task.hpp>
#include <iostream>
#include <iterator>

#include "env/native_task.hpp"

namespace {

class Defaults final : public chronofleet::Parameters {
 public:
  explicit Defaults(const chronofleet::TaskInfo& info) {
    for (const auto& parameter : info.parameters) values_.set(parameter.name, parameter.fallback);
  }
  [[nodiscard]] const chronofleet::Value& at(std::string_view name) const override {
    return values_.at(name);
  }

 private:
  chronofleet::Table values_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::vector<float> cycle(std::istream_iterator<float>(std::cin), {});
  const auto make = chronofleet::detail::load_native_task("chronofleet/Quadruped-v0").make;
  const chronofleet::TaskInfo info = make()->info();
  const std::size_t joints = make()->action_space().low.size();
  const double step = info.control_step / static_cast<double>(info.substeps);
  const Defaults defaults(info);
  std::vector<std::unique_ptr<chronofleet::Task>> robots(std::stoul(argv[1]));
  for (std::uint32_t seed = 0; auto& robot : robots) {
    robot = make();
    robot->build(defaults);
    robot->reset(seed++, defaults);
  }

  const std::size_t steps = std::stoul(argv[2]);
  const auto start = std::chrono::steady_clock::now();
  for (std::size_t i = 0; i < steps; ++i) {
    for (const auto& robot : robots) {
      robot->apply(std::span(cycle).subspan(i * joints % cycle.size(), joints));
      for (std::int64_t substep = 0; substep < info.substeps; ++substep) robot->advance(step);
    }
  }
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()
            << '\n';
}
