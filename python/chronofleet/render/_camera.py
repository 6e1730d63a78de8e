"""A camera, which chooses a view unless it is given one."""

import math
from typing import TYPE_CHECKING, Any

from .. import _native
from .._shared.checks import positive, whole
from ..soil._shapes import Vector, numbers
from ._figures import Figures

if TYPE_CHECKING:
    import numpy


class Camera:
    """Draws the visual shapes of a system's bodies, and its meshes, ties and springs.

    A body with none is drawn by its collision shapes, or else as a ball. Without `focus` and `eye`,
    the first picture frames what moves, and later ones follow it if it would leave the picture.
    `up` is against gravity by default. All three may be changed between pictures.
    """

    def __init__(
        self,
        system: Any,
        *,
        eye: Vector | None = None,
        focus: Vector | None = None,
        up: Vector | None = None,
        width: int = 480,
        height: int = 320,
        field_of_view: float = 0.8,
    ) -> None:
        if not hasattr(system, "GetBodies"):
            raise _native.InputError(f"system: it is {system!r:.80}. Give a ChSystem.")
        if not positive("field_of_view", field_of_view) < math.pi:
            raise _native.InputError("field_of_view: it is in radians, and must be below pi.")
        self.system, self.eye, self.focus, self.up = system, eye, focus, up
        self._size = whole("width", width), whole("height", height)
        self._field_of_view = field_of_view
        self._figures = Figures()
        self._framed: tuple[Any, float] | None = None

    def render(self) -> "numpy.ndarray":
        """Bytes of red, green and blue, with the shape (height, width, 3)."""
        import numpy as np

        moving, fixed = self._figures.of(self.system)
        centre, radius = self._frame(moving or fixed, fixed)
        gravity = self.system.GetGravitationalAcceleration()
        up = np.array(numbers("up", -gravity if self.up is None else self.up))
        up = up / np.linalg.norm(up) if up.any() else np.eye(3)[2]
        focus = centre if self.focus is None else np.array(numbers("focus", self.focus))
        if self.eye is None:
            # From the side, whether y or z is up.
            side = np.cross([1, 0, 0] if abs(up[0]) < 0.9 else [0, 1, 0], up)
            away = side / np.linalg.norm(side) + 0.35 * up + 0.35 * np.cross(up, side)
            narrowest = math.tan(self._field_of_view / 2) * min(1, self._size[1] / self._size[0])
            eye = focus + radius / narrowest * away
        else:
            eye = np.array(numbers("eye", self.eye))
        if (eye == focus).all():
            raise _native.InputError("eye: it is at the focus. Move it away.")
        view = eye.tolist(), focus.tolist(), up.tolist()
        pixels = _native.draw(moving + fixed, *view, *self._size, self._field_of_view)
        return np.frombuffer(pixels, np.uint8).reshape(self._size[1], self._size[0], 3)

    def _frame(self, subject: list[_native.Figure], fixed: list[_native.Figure]) -> Any:
        """The centre and the radius of a ball that is to fill the picture."""
        import numpy as np

        if not subject:
            raise _native.InputError("system: it has no body or mesh to draw. Add one.")

        def ball_around(figures: list[_native.Figure]) -> tuple[Any, float]:
            corners = np.concatenate([figure.bounds() for figure in figures])
            low, high = corners.min(axis=0), corners.max(axis=0)
            return (low + high) / 2, max(float(np.linalg.norm(high - low)) / 2, 1e-6)

        centre, radius = ball_around(subject)
        if self._framed is None:
            # A frame or a pivot is part of the picture, but a wide floor is not.
            near = [each for each in fixed if ball_around([each])[1] < 4 * radius]
            middle, reach = ball_around(subject + near)
            self._framed = middle, max(reach, 1.5 * radius)
        middle, reach = self._framed
        reach = max(reach, radius)
        apart = float(np.linalg.norm(centre - middle))
        if apart + radius > 1.2 * reach:
            middle = centre + (middle - centre) * (1.2 * reach - radius) / apart
        self._framed = middle, reach
        return self._framed
