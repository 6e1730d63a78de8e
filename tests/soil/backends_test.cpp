// The CPU's kernels, and the GPU's as they are built for the host.

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>
#include <future>
#include <random>

#include "problems.hpp"
#include "reference.hpp"
#include "soil/sph/cpu/cpu_backend.hpp"
#include "soil/sph/self_check.hpp"

namespace chronofleet::detail::soil {
namespace {

const Gpu& load(const char* library) {
  void* entry = dlsym(dlopen(library, RTLD_NOW), "chronofleet_soil_gpu");
  if (entry == nullptr) throw std::runtime_error(dlerror());
  return *reinterpret_cast<decltype(&chronofleet_soil_gpu)>(entry)();
}

Solution on_gpu(const Problem& problem, const char* library = HOST_GPU) {
  return solve(problem, load(library).backend(problem.options, nullptr));
}

double error_of(const Problem& problem, const Solution& ours) {
  return difference(problem, ours, reference::solve(problem, ours)).greatest();
}

// Single precision, grown over a hundred steps of yielding.
constexpr double rounding = 1e-4;

TEST(SoilBackends, AgreeWithThePlainReference) {
  for (const Problem& problem : reference_problems()) {
    SCOPED_TRACE(problem.name);
    double cpu = 0;
    for (const Kernels* kernels : {&portable_kernels(), &best_kernels()}) {
      const double own = error_of(problem, solve(problem, cpu_backend(problem.options, *kernels)));
      EXPECT_LT(own, rounding) << kernels->name;
      cpu = std::max(cpu, own);
    }
    const double gpu = error_of(problem, on_gpu(problem));
    // Each rounds in its own way.
    EXPECT_LT(gpu, 2 * cpu);
    std::cout << problem.name << ": CPU " << cpu << ", GPU " << gpu << "\n";
  }
}

// A real GPU rounds otherwise than either build, and must not be refused for that.
TEST(SoilGpu, ItsFirstCheckLeavesRoomForRounding) {
  EXPECT_EQ(self_check(load(HOST_GPU)), "");
  for (const Problem& problem : self_check_problems()) {
    const Solution right = solve(problem, cpu_backend(problem.options));
    double most = 0;
    for (unsigned seed = 0; seed < 10; ++seed) {
      std::mt19937 random(seed);
      std::uniform_real_distribution<float> noise(-3e-7F, 3e-7F);
      Problem jogged = problem;
      for (Particle& particle : jogged.particles) {
        for (float& value : std::span(particle.row, hardness)) value += value * noise(random);
      }
      most = std::max(most, difference(problem, on_gpu(jogged), right).greatest());
    }
    EXPECT_LT(most, self_check_tolerance / 5) << problem.name;
    std::cout << problem.name << ": " << most << "\n";
  }
}

TEST(SoilGpu, APlantedFaultFailsTheReferenceAndTheFirstCheck) {
  const Problem wheel = reference_problems().back();
  // Those that the wheel meets come first.
  const std::array faults{"gradient", "momentum", "lists",  "period", "loads",
                          "mesh",     "reach",    "thrown", "holding"};
  for (std::size_t i = 0; i < faults.size(); ++i) {
    setenv("PLANTED_FAULT", faults[i], 1);
    EXPECT_THAT(self_check(load(FAULTY_GPU)), testing::HasSubstr("differs")) << faults[i];
    if (i >= 5) continue;
    EXPECT_GT(error_of(wheel, on_gpu(wheel, FAULTY_GPU)), 10 * rounding) << faults[i];
  }
  unsetenv("PLANTED_FAULT");
  EXPECT_EQ(self_check(load(FAULTY_GPU)), "");
}

TEST(SoilGpu, SoilsThatShareItGiveTheSameBitsInEveryRun) {
  const Problem problem = self_check_problems().back();
  auto other = std::async(std::launch::async, [&] { return on_gpu(problem); });
  const Solution first = on_gpu(problem), second = other.get();
  const auto bytes = [](const auto& items) { return std::as_bytes(std::span(items)); };
  EXPECT_TRUE(std::ranges::equal(bytes(first.particles), bytes(second.particles)));
  EXPECT_TRUE(std::ranges::equal(bytes(first.impulses), bytes(second.impulses)));
}

TEST(SoilGpu, AgreesWithTheCpuAtTheEdgesOfItsSearch) {
  const auto periodic = [](const char* name, int across, int layers, int steps) {
    const SoilOptions options{.spacing = 0.01, .period = {0.01 * across, 0.01 * across}};
    return Problem{name, options, sheared_bed(options, across, layers, 3), {}, steps};
  };
  std::vector<Problem> problems{periodic("one or two columns in a period", 6, 5, 40),
                                periodic("loads that take both rounds of sums", 40, 3, 10),
                                periodic("lists that outgrow their room", 8, 8, 10),
                                periodic("grains that are very far off", 8, 4, 10)};
  for (Particle& particle : problems[2].particles) particle.row[position + 2] *= 0.5F;
  problems[3].options.period = {};
  problems[3].particles[3].row[position] = 1e5F;
  problems[3].particles[7].row[position + 2] = 1e6F;
  for (const Problem& problem : problems) {
    const Solution right = solve(problem, cpu_backend(problem.options));
    EXPECT_LT(difference(problem, on_gpu(problem), right).greatest(), rounding) << problem.name;
  }
}

}  // namespace
}  // namespace chronofleet::detail::soil
