#pragma once

#include <memory>

#include "env/robot_plugin.hpp"
#include "env/simulation.hpp"

namespace chronofleet::detail {

/// Puts a task's parts together into resets and steps.
class TaskSimulation : public Simulation {
 public:
  TaskSimulation(TaskFactory make, double control_step, std::int64_t substeps)
      : make_(std::move(make)),
        physics_step_(control_step / static_cast<double>(substeps)),
        substeps_(substeps) {}

  void build(const EpisodeParameters& parameters) override;
  void release() override { task_.reset(); }
  void reset(std::uint32_t seed, const EpisodeParameters& parameters, EnvironmentRow row) override;
  Transition step(EnvironmentRow row) override;
  [[nodiscard]] std::string save() override;
  void restore(const std::string& saved) override;
  [[nodiscard]] Image render() { return task_ ? task_->render() : Image(); }

 private:
  TaskFactory make_;
  double physics_step_;
  std::int64_t substeps_;
  std::unique_ptr<Task> task_;
};

}  // namespace chronofleet::detail
