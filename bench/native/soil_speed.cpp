// soil_speed reference|THREADS ACROSS STEPS
//
// Prints the nanoseconds a particle-step of a flowing bed, and the peak bytes a particle.

#include <fmt/format.h>

#include <fstream>

#include "../../tests/soil/reference.hpp"
#include "core/clock.hpp"
#include "soil/sph/cpu/cpu_backend.hpp"
#include "soil/sph/stepper.hpp"

using namespace chronofleet;
using namespace chronofleet::detail::soil;

namespace {

double peak_bytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  double kilobytes = 0;
  status >> kilobytes;
  return 1024 * kilobytes;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const bool plain = std::string(argv[1]) == "reference";
  const int across = std::stoi(argv[2]), steps = std::stoi(argv[3]);
  constexpr int layers = 25;
  constexpr double spacing = 0.0025;
  const SoilOptions options{.spacing = spacing,
                            .period = {across * spacing, across * spacing},
                            .threads = plain ? 1 : std::stoi(argv[1])};
  const double before = peak_bytes();
  const double particles = across * across * layers;

  // As fast as a column's collapse, so that the neighbours are found as often.
  std::vector<Particle> bed = sheared_bed(options, across, layers, 0.5);
  reference::Soil slow({"a bed", options, plain ? bed : std::vector<Particle>()});
  Stepper stepper(options, cpu_backend(options));
  stepper.add(std::move(bed));
  const std::vector<Solid> floor{Solid({SoilShape::plane()}, {})};
  std::vector<Wrench> impulses(1);
  double start = 0;
  for (int step = -2; step < steps; ++step) {
    if (step == 0) start = detail::steady_seconds();
    if (plain) {
      slow.step(8e-5, stepper.sound_speed());
    } else {
      stepper.step(1, {floor, 1}, impulses);
    }
  }
  fmt::println("{} {}", 1e9 * (detail::steady_seconds() - start) / steps / particles,
               (peak_bytes() - before) / particles);
}
