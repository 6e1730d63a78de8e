# ruff: noqa: N999
"""The call with which scripts for AMD GPUs begin."""

from ._messages import NO_GPU, notice


def prepare_rocm_ray_env() -> None:
    """Ray is not started, so there is no environment to prepare for it."""
    notice(f"prepare_rocm_ray_env sets nothing: {NO_GPU}")
