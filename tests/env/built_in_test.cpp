#include <gtest/gtest.h>

#include "env/batch.hpp"
#include "env/native_task.hpp"
#include "env/shard.hpp"

namespace chronofleet::detail {
namespace {

Packing floats(const Box& box) { return {box.low.size() * sizeof(float), {{0, box.low.size()}}}; }

// The observations and measures of four environments, after each has been reset twice.
std::vector<std::byte> results(const TaskFactory& make, std::size_t threads) {
  constexpr std::size_t count = 4;
  const auto task = make();
  const TaskInfo info = task->info();
  const Layout layout = lay_out(floats(task->action_space()), floats(task->observation_space()),
                                info.measures.size());
  std::vector<std::byte> rows(count * layout.row_bytes);
  std::vector<Environment> environments;
  environments.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    environments.emplace_back(
        std::make_unique<TaskSimulation>(make, info.control_step, info.substeps),
        ParameterSpace({}, info.parameters), EpisodeOptions{4});
  }
  Shard shard(layout, rows, std::move(environments), threads);
  Batch batch(layout, rows);
  batch.order_reset(std::vector(count, true), {1, 2, 3, 4});
  shard.run();
  for (int step = 0; step < 10; ++step) {
    batch.order_step(Autoreset::same_step);
    shard.run();
  }
  std::vector<std::byte> all;
  for (std::size_t i = 0; i < count; ++i) {
    const std::byte* first = EnvironmentRow(layout, rows, i).observation();
    all.insert(all.end(), first, first + layout.final_results_offset - layout.results_offset);
  }
  return all;
}

TEST(BuiltInTasks, StepAlikeOnThreads) {
  ASSERT_FALSE(built_in_task_ids().empty());
  for (const std::string& id : built_in_task_ids()) {
    // Threads first, so that they meet in whatever Chrono sets up on first use.
    const std::vector<std::byte> threaded = results(load_native_task(id).make, 4);
    EXPECT_EQ(threaded, results(load_native_task(id).make, 1)) << id;
  }
}

}  // namespace
}  // namespace chronofleet::detail
