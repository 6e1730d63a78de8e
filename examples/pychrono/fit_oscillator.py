"""Fits the stiffness and damping of a sprung mass in PyChrono to a noisy time history.

The measurements are synthetic: the model's own output at 800 N/m and 6 N s/m, plus 1 mm of noise.
"""

import numpy as np
import pychrono as chrono

import chronofleet as cf


def simulate(config):
    system = chrono.ChSystemNSC()
    system.SetGravitationalAcceleration(chrono.ChVector3d(0, 0, -9.81))
    ceiling = chrono.ChBody()
    ceiling.SetFixed(True)
    weight = chrono.ChBody()
    weight.SetMass(2.0)
    weight.SetPos(chrono.ChVector3d(0, 0, -0.5))
    spring = chrono.ChLinkTSDA()
    spring.Initialize(ceiling, weight, False, ceiling.GetPos(), weight.GetPos())
    spring.SetSpringCoefficient(config["stiffness"])
    spring.SetDampingCoefficient(config["damping"])
    for item in (ceiling, weight, spring):
        system.Add(item)

    time, sag = [0.0], [0.0]
    for _ in range(1000):
        system.DoStepDynamics(1e-3)
        time.append(system.GetChTime())
        sag.append(-0.5 - weight.GetPos().z)
    return {"time": time, "sag": sag}


truth = simulate({"stiffness": 800, "damping": 6})
time = np.linspace(0, 1, 101)
sag = np.interp(time, truth["time"], truth["sag"]) + np.random.default_rng(0).normal(0, 1e-3, 101)

result = cf.estimate(
    simulate,
    {"stiffness": cf.uniform(100, 2000), "damping": cf.uniform(0, 30)},
    targets={"time": time, "sag": sag},
    trials=50,
)
print(result)
