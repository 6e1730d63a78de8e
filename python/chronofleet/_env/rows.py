"""The layout of the engine's rows, and NumPy views of them."""

import math
from typing import Any

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray

from .. import _native
from .._native import InputError
from .columns import PICKLED, Column, bounds_of, column_of


class _Packing:
    """Where each array of a space lies. The engine reads `bytes` and `reals`."""

    def __init__(self, space: Space[Any], *, clipped: bool = False) -> None:
        self.space = space
        self.offsets: list[int] = []
        self.bytes = 0
        self.reals: list[tuple[int, int, bool, list[float], list[float]]] = []
        self.clipped = clipped
        self._leaves: list[Any] = []
        column_of("", space, self._place)

    def numbers(self) -> list[tuple[int, int, bool, float, float]]:
        """For a planner: each one's offset, its bytes, whether it is whole, and its bounds."""
        numbers = []
        for offset, leaf in zip(self.offsets, self._leaves, strict=True):
            size, whole = leaf.dtype.itemsize, leaf.dtype.kind != "f"
            bounds = np.array(
                [np.broadcast_to(b, leaf.shape).ravel() for b in bounds_of(leaf)], float
            )
            known = leaf is not PICKLED and (whole or size in (4, 8))
            if not known or not (np.abs(bounds) < 1e15).all():
                raise InputError(
                    f"task: plans cannot be drawn from the action_space {self.space}. "
                    "Use whole numbers, float32 or float64, and give each its real bounds."
                )
            for i, (low, high) in enumerate(bounds.T.tolist()):
                numbers.append((offset + i * size, size, whole, low, high))
        if not numbers:
            raise InputError("task: its action has no numbers, so there is nothing to plan.")
        return numbers

    def _place(self, leaf: Any) -> NDArray[Any]:
        # A C++ task writes its floats one after another.
        offset = self.bytes + -self.bytes % (4 if leaf.dtype == np.float32 else 8)
        count = math.prod(leaf.shape)
        self.offsets.append(offset)
        self._leaves.append(leaf)
        self.bytes = offset + count * leaf.dtype.itemsize
        if leaf.dtype in (np.float32, np.float64):
            low, high = (b.ravel().tolist() if self.clipped else [] for b in (leaf.low, leaf.high))
            self.reals.append((offset, count, bool(leaf.dtype == np.float64), low, high))
        return np.empty(0, leaf.dtype)


class Format:
    """What a row holds."""

    def __init__(
        self, action_space: Space[Any], observation_space: Space[Any], measures: int, *, clip: bool
    ) -> None:
        self.action = _Packing(action_space, clipped=clip)
        self.observation = _Packing(observation_space)
        self.measures = measures
        self.layout = _native.Layout(self.action, self.observation, measures)
        self.offsets = self.layout.offsets()
        self.row_bytes = self.offsets["end"]


class Rows:
    """The rows of some environments, by column. The arrays here are views."""

    def __init__(self, row_format: Format, count: int, memory: Any = None) -> None:
        self.format = row_format
        self._count = count
        size = count * row_format.row_bytes
        self.bytes: NDArray[np.uint8] = (
            _aligned_zeros(size) if memory is None else np.frombuffer(memory, np.uint8)
        )
        self.table = self.bytes.reshape(count, row_format.row_bytes)
        self.action = self._packed("action", row_format.action)
        self.observation = self._packed("observation", row_format.observation)
        self.final_observation = self._packed("final_observation", row_format.observation)
        self.measures = self._view("measures", np.float64, (row_format.measures,))
        self.final_measures = self._view("final_measures", np.float64, (row_format.measures,))
        self.seed = self._view("seed", np.uint64)
        self.episodes = self._view("episodes", np.int64)
        self.steps = self._view("steps", np.int64)
        self.reward = self._view("reward", np.float64)
        self.terminated = self._view("terminated", np.bool_)
        self.truncated = self._view("truncated", np.bool_)
        self.diverged = self._view("diverged", np.bool_)
        self.crashed = self._view("crashed", np.bool_)
        self.began = self._view("began", np.bool_)

    def of(self, row: int) -> NDArray[np.uint8]:
        own: NDArray[np.uint8] = self.table[row]
        return own

    def packed_observation(self, row: int) -> bytes:
        start = self.format.offsets["observation"]
        return self.of(row)[start : start + self.format.observation.bytes].tobytes()

    def unpack_action(self, packed: bytes) -> Any:
        """By way of the first row."""
        start = self.format.offsets["action"]
        self.bytes[start : start + len(packed)] = np.frombuffer(packed, np.uint8)
        return self.action.get(0)

    def _view(
        self, field: str, dtype: Any, shape: tuple[int, ...] = (), within: int = 0
    ) -> NDArray[Any]:
        strides = (self.format.row_bytes, *np.empty(shape, dtype).strides)
        offset = self.format.offsets[field] + within
        return np.ndarray((self._count, *shape), dtype, self.bytes.data, offset, strides)

    def _packed(self, field: str, packing: _Packing) -> Column:
        offsets = iter(packing.offsets)
        return column_of(
            field,
            packing.space,
            lambda leaf: self._view(field, leaf.dtype, leaf.shape, next(offsets)),
            packing.clipped,
        )


def _aligned_zeros(size: int) -> NDArray[np.uint8]:
    """Starting on a cache line, so that each row has its own."""
    block = np.zeros(size + 64, np.uint8)
    start = -block.ctypes.data % 64
    return block[start : start + size]
