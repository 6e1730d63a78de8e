// A Chrono pendulum, released from a small angle. Its period is close to 2 pi sqrt(length / g).

#include <chrono/physics/ChLinkDistance.h>
#include <chrono/physics/ChSystemNSC.h>

#include <chronofleet/model.hpp>
#include <cmath>

class Pendulum : public chronofleet::Model {
 public:
  // Optional. It gives defaults, and lets a misspelt name be caught before any run.
  chronofleet::ModelInfo info() const override {
    return {.parameters = {{"length", 1.0, "m"}, {"step", 1e-3, "s"}},
            .outputs = {{"period", "s"}}};
  }

  chronofleet::Outputs simulate(const chronofleet::Config& config,
                                chronofleet::Trial& /*trial*/) override {
    const double length = config.at("length").number();
    const double step = config.at("step").number();
    if (length <= 0) throw chronofleet::Reject("the length must be positive");

    chrono::ChSystemNSC system;
    system.SetGravitationalAcceleration({0, 0, -9.81});
    auto pivot = chrono_types::make_shared<chrono::ChBody>();
    auto bob = chrono_types::make_shared<chrono::ChBody>();
    auto rod = chrono_types::make_shared<chrono::ChLinkDistance>();
    pivot->SetFixed(true);
    bob->SetPos({length * std::sin(0.05), 0, -length * std::cos(0.05)});
    rod->Initialize(pivot, bob, false, pivot->GetPos(), bob->GetPos());
    system.Add(pivot);
    system.Add(bob);
    system.Add(rod);

    while (bob->GetPos().x() > 0) system.DoStepDynamics(step);
    const double overshoot = bob->GetPos().x() / bob->GetPosDt().x();
    return {{"period", 4 * (system.GetChTime() - overshoot)}};
  }
};

CHRONOFLEET_MODEL(pendulum, Pendulum);
