"""Soft ground for a PyChrono system: a height field, or particles. SI, with z up."""

from ._ground import Load
from ._scm import Ruts, ScmTerrain
from ._shapes import box, cylinder, mesh, plane, sphere
from ._sph import Particles, Soil

__all__ = [
    "Load",
    "Particles",
    "Ruts",
    "ScmTerrain",
    "Soil",
    "box",
    "cylinder",
    "mesh",
    "plane",
    "sphere",
]
