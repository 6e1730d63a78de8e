"""Another name for ChR_ROCmEnv."""

from .ChR_ROCmEnv import prepare_rocm_ray_env

__all__ = ["prepare_rocm_ray_env"]
