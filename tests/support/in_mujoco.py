"""A URDF in MuJoCo, with the same servos as a robot's file gives it. The benchmarks use it too."""

import sys
from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np

PUBLISHED = Path(sys.prefix, "share/example-robot-data/robots")


def joints_of(urdf):
    """Those that move, in the file's order."""
    joints = ElementTree.parse(urdf).getroot().findall("joint")
    return [j.get("name") for j in joints if j.get("type") != "fixed" and j.find("mimic") is None]


def load(urdf, *, floats, ground=False, armature=0.0, stiffness=0.0, damping=0.0):
    """Meshes are left out, so only simple shapes meet the `ground`. Nothing else collides."""
    root = ElementTree.parse(urdf).getroot()
    for inertia in root.iter("inertia"):  # MuJoCo refuses a point mass.
        for key in ("ixx", "iyy", "izz"):
            inertia.set(key, str(float(inertia.get(key)) + 1e-10))
    for link in root.findall("link"):
        for part in link.findall("visual") + link.findall("collision"):
            if not ground or part.tag == "visual" or part.find("geometry/mesh") is not None:
                link.remove(part)
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(root, "unicode"))
    spec.compiler.fusestatic = spec.compiler.balanceinertia = True
    spec.compiler.inertiafromgeom = 0
    for geom in spec.geoms:
        geom.contype, geom.conaffinity = 1, 0
    if ground:
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], contype=0)
    for name in joints_of(urdf):
        spec.joint(name).armature = armature
        servo = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.biastype = mujoco.mjtBias.mjBIAS_AFFINE
        servo.gainprm[0], servo.biasprm[1], servo.biasprm[2] = stiffness, -stiffness, -damping
    if floats:
        spec.worldbody.first_body().add_freejoint()
    return spec.compile()


def places(model, urdf):
    """Of each joint, among the positions and among the speeds."""
    joints = [model.joint(name) for name in joints_of(urdf)]
    return np.array([(joint.qposadr[0], joint.dofadr[0]) for joint in joints]).T


class Quadruped:
    """Quadruped-v0's robot, servos, delay and observation, with MuJoCo's physics."""

    STANCE = np.array([0, 0.8, -1.5] * 2 + [0, 1.0, -1.5] * 2)
    URDF = Path(__file__).parents[2] / "src/robot/files/quadruped.urdf"

    def __init__(self, *, cone="pyramidal", integrator="euler", contact_seconds=0.02):
        self.model = load(
            self.URDF, floats=True, ground=True, armature=0.01, stiffness=20, damping=0.5
        )
        self.model.opt.timestep = 0.005
        self.model.opt.cone = getattr(mujoco.mjtCone, f"mjCONE_{cone.upper()}")
        self.model.opt.integrator = getattr(mujoco.mjtIntegrator, f"mjINT_{integrator.upper()}")
        self.model.geom_solref[:, 0], self.model.geom_friction[:, 0] = contact_seconds, 0.9
        self.data = mujoco.MjData(self.model)

    def reset(self, seed):
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos[2], self.data.ctrl = 0.34, self.STANCE
        self.data.qpos[7:] = self.STANCE + np.random.default_rng(seed).uniform(-0.05, 0.05, 12)

    def speed_with(self, policy, seed, steps=1000):
        """The mean after the first 2 s, at a command of 0.5 m/s. NaN if it tilts by 10 degrees."""
        self.reset(seed)
        data, action, speeds, turn = self.data, np.zeros(12), [], np.zeros(9)
        for _ in range(steps):
            mujoco.mju_quat2Mat(turn, data.qpos[3:7])
            if abs(turn[6:8]).max() > np.sin(np.radians(10)):
                return np.nan
            speeds.append(turn[::3] @ data.qvel[:3])
            trunk = 0.25 * data.qvel[3:6], -turn[6:], [1, 0, 0]
            joints = data.qpos[7:] - self.STANCE, 0.05 * data.qvel[6:], action
            data.ctrl = np.clip(self.STANCE + 0.25 * action, *self.model.jnt_range[1:].T)
            action = policy(np.concatenate([*trunk, *joints], dtype="f")).clip(-6, 6)
            mujoco.mj_step(self.model, data, 4)
        return np.mean(speeds[100:])


# Settings that a user of MuJoCo might well choose.
VARIANTS = {
    "defaults": {},
    "elliptic cone": {"cone": "elliptic"},
    "`implicitfast`": {"integrator": "implicitfast"},
    "RK4": {"integrator": "rk4"},
    "stiffer contact": {"contact_seconds": 0.01},
    "softer contact": {"contact_seconds": 0.04},
    "elliptic, `implicitfast` and stiffer": {
        "cone": "elliptic",
        "integrator": "implicitfast",
        "contact_seconds": 0.01,
    },
}
