"""NumPy views of the engine's rows, which hold the values of any Gymnasium space."""

import math
import pickle
from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np
from gymnasium import Space, spaces
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array, iterate
from numpy.typing import NDArray

from .. import _native
from .._native import InputError

_ARRAYS = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)
_PICKLED_BYTES = 1 << 16
_PICKLED = spaces.MultiBinary(_PICKLED_BYTES)

# Takes the next place in the rows for an array of this space, and returns the view of it.
_Place = Callable[[Any], NDArray[Any]]


class Column(Protocol):
    """One value of a space for each row. What is read is a copy."""

    def read(self) -> Any: ...
    def write(self, batch: Any) -> None: ...
    def get(self, row: int) -> Any: ...
    def set(self, row: int, value: Any) -> None: ...


class _Array:
    def __init__(self, name: str, view: NDArray[Any], bounding: Space[Any] | None) -> None:
        """Whole numbers must be within `bounding`, if it is given."""
        self._name = name
        self._view = view
        self._single_shape = view.shape[1:]
        self._whole = view.dtype.kind != "f"
        self._bounding = bounding
        self._bounds = _bounds_of(bounding) if self._whole and bounding is not None else None

    def read(self) -> Any:
        return self._view.copy()

    def write(self, batch: Any) -> None:
        self._view[...] = self._checked(batch, self._view.shape, "a row for each environment")

    def get(self, row: int) -> Any:
        return self._view[row].copy()

    def set(self, row: int, value: Any) -> None:
        self._view[row] = self._checked(value, self._single_shape, "as its space says")

    def _checked(self, value: Any, shape: tuple[int, ...], why: str) -> NDArray[Any]:
        try:
            array = np.asarray(value)
        except (ValueError, AttributeError):  # Ragged, or one of PyChrono's vectors.
            array = np.asarray(None)
        if array.dtype.kind not in "biuf":
            raise InputError(f"{self._name}: expected numbers of shape {shape}, not {value!r:.80}.")
        if array.shape != shape:
            raise InputError(
                f"{self._name}: the shape is {array.shape}, but must be {shape}, {why}."
            )
        if self._whole and array.dtype != self._view.dtype and not _fits(array, self._view.dtype):
            raise InputError(
                f"{self._name}: expected whole numbers that fit {self._view.dtype}, "
                f"not {value!r:.80}."
            )
        if self._bounds and ((array < self._bounds[0]) | (array > self._bounds[1])).any():
            raise InputError(f"{self._name}: {value!r:.80} is outside {self._bounding}.")
        return array


def _fits(array: NDArray[Any], dtype: np.dtype[Any]) -> bool:
    with np.errstate(invalid="ignore"):
        return bool((array.astype(dtype) == array).all())


def _bounds_of(space: Any) -> tuple[Any, Any]:
    if isinstance(space, spaces.Box):
        return space.low, space.high
    if isinstance(space, spaces.MultiBinary):
        return 0, 1
    count = space.n if isinstance(space, spaces.Discrete) else space.nvec
    return space.start, space.start + count - 1


class _Nested:
    """For a Dict, or a Tuple, whose keys are its positions."""

    def __init__(self, name: str, parts: dict[Any, Column], kind: type) -> None:
        self._name = name
        self._parts = parts
        self._kind = kind

    def read(self) -> Any:
        return self._joined({key: part.read() for key, part in self._parts.items()})

    def write(self, batch: Any) -> None:
        for key, part in self._parts.items():
            part.write(self._item(batch, key))

    def get(self, row: int) -> Any:
        return self._joined({key: part.get(row) for key, part in self._parts.items()})

    def set(self, row: int, value: Any) -> None:
        for key, part in self._parts.items():
            part.set(row, self._item(value, key))

    def _joined(self, values: dict[Any, Any]) -> Any:
        return values if self._kind is dict else tuple(values.values())

    def _item(self, value: Any, key: Any) -> Any:
        try:
            return value[key]
        except (LookupError, TypeError):
            raise InputError(
                f"{self._name}: expected a {self._kind.__name__} with the items "
                f"{list(self._parts)}, not {value!r:.80}."
            ) from None


class _Pickled:
    """For a space whose values vary in size, such as Text."""

    def __init__(self, name: str, view: NDArray[np.uint8], space: Space[Any]) -> None:
        self._name = name
        self._view = view
        self._space = space

    def read(self) -> Any:
        values = [self.get(row) for row in range(len(self._view))]
        return concatenate(self._space, values, create_empty_array(self._space, len(values)))

    def write(self, batch: Any) -> None:
        values = list(iterate(batch_space(self._space, len(self._view)), batch))
        if len(values) != len(self._view):
            raise InputError(f"{self._name}: got {len(values)} for {len(self._view)} environments.")
        for row, value in enumerate(values):
            self.set(row, value)

    def get(self, row: int) -> Any:
        return pickle.loads(self._view[row].data)

    def set(self, row: int, value: Any) -> None:
        pickled = np.frombuffer(pickle.dumps(value), np.uint8)
        if pickled.size > _PICKLED_BYTES:
            raise InputError(
                f"{self._name}: it takes {pickled.size} bytes, and a {type(self._space).__name__} "
                f"may take {_PICKLED_BYTES}. Use a Box, which may be of any size."
            )
        self._view[row, : pickled.size] = pickled


def _column(name: str, space: Space[Any], place: _Place, bounded: bool = False) -> Column:
    if isinstance(space, _ARRAYS):
        return _Array(name, place(space), space if bounded else None)
    if isinstance(space, spaces.Dict | spaces.Tuple):
        named = isinstance(space.spaces, Mapping)
        items = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        parts = {key: _column(f"{name}[{key!r}]", part, place, bounded) for key, part in items}
        return _Nested(name, parts, dict if named else tuple)
    return _Pickled(name, place(_PICKLED).view(np.uint8), space)


class _Packing:
    """Where each array of a space lies. The engine reads `bytes` and `reals`."""

    def __init__(self, space: Space[Any], *, clipped: bool = False) -> None:
        self.space = space
        self.offsets: list[int] = []
        self.bytes = 0
        self.reals: list[tuple[int, int, bool, list[float], list[float]]] = []
        self.clipped = clipped
        self._leaves: list[Any] = []
        _column("", space, self._place)

    def numbers(self) -> list[tuple[int, int, bool, float, float]]:
        """For a planner: each one's offset, its bytes, whether it is whole, and its bounds."""
        numbers = []
        for offset, leaf in zip(self.offsets, self._leaves, strict=True):
            size, whole = leaf.dtype.itemsize, leaf.dtype.kind != "f"
            bounds = np.array(
                [np.broadcast_to(b, leaf.shape).ravel() for b in _bounds_of(leaf)], float
            )
            known = leaf is not _PICKLED and (whole or size in (4, 8))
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
        offset = self.bytes + -self.bytes % 8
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
        size = self.format.row_bytes
        return self.bytes[row * size : (row + 1) * size]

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
        return _column(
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
