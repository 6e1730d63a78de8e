"""Pictures of a PyChrono system, with no window."""

from ._camera import Camera

__all__ = ["Camera"]
