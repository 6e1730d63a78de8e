// Checks the SPH soil's GPU back end against the CPU, and times it. See ./check.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <future>

#include "../../tests/soil/problems.hpp"
#include "core/clock.hpp"
#include "soil/sph/cpu/cpu_backend.hpp"
#include "soil/sph/memory.hpp"
#include "soil/sph/self_check.hpp"
#include "soil/sph/stepper.hpp"

using namespace chronofleet;
using namespace chronofleet::detail::soil;
using detail::steady_seconds;

namespace {

constexpr int layers = 25;

// As fast as a column's collapse, so that the neighbours are found as often.
Problem flowing_bed(double particles) {
  constexpr double spacing = 0.0025;
  const auto across = static_cast<int>(std::lround(std::sqrt(particles / layers)));
  const SoilOptions options{.spacing = spacing, .period = {across * spacing, across * spacing}};
  return {"a large bed", options, sheared_bed(options, across, layers, 0.5), {}, 10, 2e-5};
}

bool agrees(const Gpu& gpu) {
  std::vector<Problem> problems = self_check_problems();
  for (Problem& problem : reference_problems()) problems.push_back(std::move(problem));
  problems.push_back(flowing_bed(1e5));
  fmt::println("| difference from the CPU | position | velocity | stress | load | repeats |");
  fmt::println("| --- | --- | --- | --- | --- | --- |");
  bool all = true;
  for (const Problem& problem : problems) {
    const auto run = [&] { return solve(problem, gpu.backend(problem.options, nullptr)); };
    const Solution ours = run();
    // Two at once, as environments that share a card are.
    auto other = std::async(std::launch::async, run);
    const bool repeats = difference(problem, run(), ours).greatest() == 0 &&
                         difference(problem, other.get(), ours).greatest() == 0;
    const Difference apart =
        difference(problem, ours, solve(problem, cpu_backend(problem.options)));
    fmt::println("| {} | {:.1e} | {:.1e} | {:.1e} | {:.1e} | {} |", problem.name, apart.position,
                 apart.velocity, apart.stress, apart.load, repeats ? "yes" : "NO");
    all = all && repeats && apart.greatest() < self_check_tolerance;
  }
  fmt::println("\nIt {} with the CPU.\n", all ? "agrees" : "DOES NOT AGREE");
  return all;
}

// Particle-steps a second, over about that many seconds and at most 1,000 steps.
double speed(const Problem& bed, std::unique_ptr<Backend> backend, double seconds) {
  Stepper stepper(bed.options, std::move(backend));
  check_room(static_cast<double>(bed.particles.size()), 0, stepper.room());
  stepper.add(bed.particles);
  const std::vector<Solid> floor{Solid({SoilShape::plane()}, {})};
  std::vector<Wrench> impulses(1);
  stepper.step(1, {floor, 1}, impulses);
  const double start = steady_seconds();
  int steps = 0;
  for (; steps < 1000 && steady_seconds() < start + seconds; ++steps)
    stepper.step(1, {floor, 1}, impulses);
  return steps * static_cast<double>(bed.particles.size()) / (steady_seconds() - start);
}

void time_sizes(const Gpu& gpu, double most, double seconds) {
  fmt::println("| particles | million particle-steps a second | on the CPU | bytes a particle |");
  fmt::println("| --- | --- | --- | --- |");
  Profile shown;
  double last_speed = HUGE_VAL, shown_size = 0;
  for (const double size : {1e4, 1e5, 1e6, 1e7}) {
    if (size > most || size > 2 * last_speed) {
      fmt::println("| {:.0f} | not run: {} | | |", size,
                   size > most ? "not asked for" : "a step would take over 2 s");
      continue;
    }
    try {
      const Problem bed = flowing_bed(size);
      Profile profile;
      last_speed = speed(bed, gpu.backend(bed.options, nullptr), seconds);
      speed(bed, gpu.backend(bed.options, &profile), seconds);
      fmt::println("| {} | {:.4g} | {:.3g} | {} |", bed.particles.size(), last_speed / 1e6,
                   speed(bed, cpu_backend(bed.options), seconds) / 1e6,
                   profile.bytes / bed.particles.size());
      if (size > 1e6) continue;
      shown = profile;
      shown_size = size;
    } catch (const InputError& error) {
      fmt::println("| {:.0f} | not run: {} | | |", size, error.what());
    }
  }
  double total = 0;
  for (const auto& [kernel, own] : shown.seconds) total += own;
  fmt::println("\n| kernel | share of the time, at {:.0f} particles |\n| --- | --- |", shown_size);
  for (const auto& [kernel, own] : shown.seconds)
    fmt::println("| {} | {:.1f}% |", kernel, 100 * own / total);
}

}  // namespace

int main(int argc, char** argv) {
  const bool quick = argc > 1 && std::string_view(argv[1]) == "--quick";
  try {
    const Gpu& gpu = *chronofleet_soil_gpu();
    if (const std::string absence = gpu.absence(); !absence.empty())
      throw std::runtime_error(absence + ", or give --host.");
    fmt::println("The SPH soil on {}\n", gpu.name());
    const bool is_right = agrees(gpu);
    time_sizes(gpu, quick ? 1e4 : HUGE_VAL, quick ? 0.2 : 4);
    return is_right ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::println(stderr, "{}", error.what());
    return 2;
  }
}
