// A ball falls on a bed of soil, and comes to rest in its crater.

#include <chrono/physics/ChBodyEasy.h>
#include <chrono/physics/ChSystemNSC.h>

#include <chronofleet/soil_coupling.hpp>
#include <iostream>

using chronofleet::SoilShape;

int main() {
  constexpr double radius = 0.03, step = 2.5e-4;
  chrono::ChSystemNSC system;
  system.SetGravitationalAcceleration({0, 0, -9.81});
  const auto ball = chrono_types::make_shared<chrono::ChBodyEasySphere>(radius, 2500, false, false);
  ball->SetPos({0, 0, 0.05});
  system.Add(ball);

  chronofleet::Soil soil({.spacing = 0.01, .material = {.mu_s = 0.7}, .reach = 0.06});
  chronofleet::SoilCoupling coupling(soil);
  soil.add_wall(SoilShape::plane({0, 0, -0.1}));
  coupling.add_body(*ball, {SoilShape::sphere(radius)});
  soil.fill(SoilShape::box({0.5, 0.5, 0.1}, {0, 0, -0.05}));
  while (system.GetChTime() < 0.3) {
    coupling.advance(step);
    system.DoStepDynamics(step);
  }
  std::cout << "The ball sank " << 1000 * (radius - ball->GetPos().z()) << " mm.\n";
  soil.write_vtk("crater.vtk");
}
