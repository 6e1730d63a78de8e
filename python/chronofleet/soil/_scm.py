"""The height field. docs/methods/scm-terrain.md has the method."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import _native
from ._ground import Ground, assign

if TYPE_CHECKING:
    import numpy
    from numpy.typing import ArrayLike


class Ruts(NamedTuple):
    """Copies, with a row for each node that lies below the untouched ground."""

    position: "numpy.ndarray"
    depth: "numpy.ndarray"
    pressure: "numpy.ndarray"


class ScmTerrain(Ground):
    """Endless ground that yields. Add bodies, and call `advance(step, system)` before each step.

    `heights` is one number, a function of x and y, or a table whose first index runs along x. A
    table is centred on the origin, with its entries `spacing` apart or spread over `size`.
    """

    _soil: _native.ScmTerrain

    def __init__(
        self,
        *,
        spacing: float,
        material: Mapping[str, float] | None = None,
        heights: "Callable[[float, float], float] | ArrayLike | None" = None,
        size: Sequence[float] | None = None,
    ) -> None:
        settings = _native.ScmOptions()
        if heights is not None and not callable(heights):
            heights = _between_entries(heights, spacing, size)
        elif size is not None:
            raise _native.InputError("size: it is for a table of heights. Leave it out.")
        assign(settings, {"spacing": spacing})
        if heights is not None:
            assign(settings, {"heights": lambda x, y: float(heights(x, y))})
        assign(settings.material, material or {})
        super().__init__(_native.ScmTerrain(settings))

    def height(self, x: "ArrayLike", y: "ArrayLike") -> Any:
        """Of the surface as it is now, for numbers or arrays."""
        import numpy

        return numpy.vectorize(self._soil.height, otypes=[float])(x, y)[()]

    def ruts(self) -> Ruts:
        import numpy

        rows = numpy.frombuffer(self._soil.ruts(), float).reshape(-1, 5)
        return Ruts(rows[:, :3], rows[:, 3], rows[:, 4])


def _between_entries(
    heights: "ArrayLike", spacing: float, size: Sequence[float] | None
) -> Callable[[float, float], float]:
    """Beyond the table, its edge goes on."""
    import numpy
    from scipy.interpolate import RectBivariateSpline

    try:
        table = numpy.array(heights, float)
        table = numpy.full((2, 2), table) if table.ndim == 0 else table
        if table.ndim != 2 or min(table.shape) < 2 or not numpy.isfinite(table).all():
            raise ValueError
        lengths = [(count - 1) * spacing for count in table.shape] if size is None else size
        xs, ys = (
            numpy.linspace(-a / 2, a / 2, n) for a, n in zip(lengths, table.shape, strict=True)
        )
        surface = RectBivariateSpline(xs, ys, table, kx=1, ky=1)
    except (TypeError, ValueError):
        raise _native.InputError(
            "heights: give a function of x and y, or a table of finite numbers that is at least 2 "
            "by 2. Its size is two lengths above 0."
        ) from None
    return lambda x, y: float(surface.ev(x, y))
