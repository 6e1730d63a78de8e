#include "soil/sph/self_check.hpp"

#include <fmt/format.h>

#include "render/mesh.hpp"
#include "soil/sph/cpu/cpu_backend.hpp"

namespace chronofleet::detail::soil {
namespace {

SoilShape octahedron(float radius) {
  Triangles triangles;
  for (int i = 0; i < 6; ++i)
    triangles.vertices.emplace_back(Eigen::Vector3f::Unit(i % 3) * (i < 3 ? radius : -radius));
  triangles.faces = {{0, 1, 2}, {1, 3, 2}, {3, 4, 2}, {4, 0, 2},
                     {1, 0, 5}, {3, 1, 5}, {4, 3, 5}, {0, 4, 5}};
  const double size = 2 * radius;
  return {.kind = SoilShape::Kind::mesh,
          .size = {size, size, size},
          .triangles = std::make_shared<const Mesh>(std::move(triangles))};
}

}  // namespace

std::vector<Problem> self_check_problems() {
  const SoilOptions clay{
      .spacing = 0.01, .gravity = {2, 1, -9}, .period = {0.1, 0.1}, .viscosity = 0.1, .threads = 1};
  const Solid roller({SoilShape::cylinder(0.02, 0.04), SoilShape::sphere(0.015, {0.02, 0, 0})},
                     {.position = {0.04, 0, 0.05},
                      .rotation = {0.8, 0.6, 0, 0},
                      .velocity = {0.5, 0.2, -1},
                      .angular_velocity = {0, 20, 5}});
  const SoilOptions sand{
      .spacing = 0.01,
      .material = {.rheology = Rheology::mu_i, .E = 5e5, .mu_s = 0.4, .mu_2 = 0.7, .cohesion = 20},
      .reach = 0.01,
      .viscosity = 0.1,
      .threads = 1};
  const Solid spike(
      {octahedron(0.03F)},
      {.position = {-0.02, -0.03, 0.04}, .velocity = {1, 0, -2}, .angular_velocity = {10, 0, 10}});
  const Solid blade({SoilShape::box({0.02, 0.04, 0.03})},
                    {.position = {0.04, 0.04, 0.04}, .velocity = {-8, 1, 2}});
  return {
      {"a roller on Cam-Clay", clay, sheared_bed(clay, 10, 5, 1.5), {roller}, 40},
      {"a mesh and a blade, with a reach", sand, sheared_bed(sand, 16, 5, 0), {spike, blade}, 40}};
}

std::string self_check(const Gpu& gpu) {
  for (const Problem& problem : self_check_problems()) {
    const Solution right = solve(problem, cpu_backend(problem.options));
    const double apart =
        difference(problem, solve(problem, gpu.backend(problem.options, nullptr)), right)
            .greatest();
    if (!(apart < self_check_tolerance))
      return fmt::format("it differs from the CPU by {:.2g} on {}", apart, problem.name);
  }
  return {};
}

}  // namespace chronofleet::detail::soil
