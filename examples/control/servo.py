"""A PyChrono task: a motor turns a table through a springy shaft, and holds it against a load."""

import random
from typing import ClassVar

import pychrono as chrono
from gymnasium.spaces import Box

import chronofleet as cf

MAX_TORQUE = 2.0  # N m
LAG = 0.03  # s, of the motor's amplifier
LOAD_TIME = 1.5  # s


class Servo(cf.Task):
    observation_space = Box(-1000, 1000, (1,))  # The table's angle, as its sensor reads it.
    action_space = Box(-MAX_TORQUE, MAX_TORQUE, (1,))
    parameters: ClassVar = {"target": 0.3, "load": 0.5, "noise": 5e-4}  # rad, N m, rad
    measures = ("angle", "torque")
    control_step, substeps, max_episode_steps = 0.01, 4, 300

    def build(self, parameters):
        self.target, self.load, self.noise = (parameters[name] for name in self.parameters)

    def reset(self, seed, parameters):
        self.system = chrono.ChSystemSMC()
        frame, self.motor, self.table = (chrono.ChShaft() for _ in range(3))
        frame.SetFixed(True)
        self.motor.SetInertia(0.01)
        self.table.SetInertia(0.03)
        for shaft in (frame, self.motor, self.table):
            self.system.Add(shaft)
        for other, stiffness, damping in ((self.motor, 200, 0.2), (frame, 0, 0.2)):
            spring = chrono.ChShaftsTorsionSpring()
            spring.Initialize(self.table, other)
            spring.SetTorsionalStiffness(stiffness)
            spring.SetTorsionalDamping(damping)
            self.system.Add(spring)
        self.torque = 0.0
        self.random = random.Random(seed)

    def apply(self, action):
        self.command = float(action[0])

    def advance(self, seconds):
        self.torque += (self.command - self.torque) * seconds / (LAG + seconds)
        self.motor.SetAppliedLoad(self.torque)
        self.table.SetAppliedLoad(-self.load if self.system.GetChTime() > LOAD_TIME else 0)
        self.system.DoStepDynamics(seconds)

    def observe(self):
        return [self.table.GetPos() + self.random.gauss(0, self.noise)]

    def reward(self):
        """Less the integrated absolute error."""
        return -abs(self.target - self.table.GetPos()) * self.control_step

    def terminated(self):
        return False

    def measure(self):
        return self.table.GetPos(), self.torque
