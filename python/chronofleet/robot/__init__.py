"""A URDF's robot in a PyChrono system of your own."""

from ._urdf import Robot, add_urdf

__all__ = ["Robot", "add_urdf"]
