# ruff: noqa: N999
"""The call with which scripts for AMD GPUs begin."""

from ._messages import notice


def prepare_rocm_ray_env() -> None:
    """There is nothing to prepare."""
    notice("prepare_rocm_ray_env sets nothing: chronofleet counts and assigns AMD GPUs itself.")
