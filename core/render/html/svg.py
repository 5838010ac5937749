"""Small charts as inline SVG. Their colours come from classes of document.css."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup, escape
from numpy.typing import ArrayLike

WIDTH, HEIGHT = 720, 220
_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 12, 10, 24
_Y_TICKS = 4
_LARGE = ((1e12, "T"), (1e9, "B"), (1e6, "M"))


def element(name: str, *children: str, css: str = "", **attributes: object) -> Markup:
    """Attributes, and children that are not Markup, are escaped."""
    named = {"class": css, **attributes} if css else attributes
    listed = "".join(f' {key.replace("_", "-")}="{escape(value)}"' for key, value in named.items())
    return Markup(f"<{name}{listed}>{Markup().join(children)}</{name}>")


@dataclass(frozen=True)
class Plot:
    """The ranges of a chart's axes, and marks placed by them."""

    x: tuple[float, float]
    y: tuple[float, float]
    width: int = WIDTH
    height: int = HEIGHT

    def line(self, xs: ArrayLike, ys: ArrayLike, css: str) -> Markup:
        """Broken where a value is NaN. A value between two gaps shows as a dot."""
        steps, drawing = [], False
        for x, y in self._placed(xs, ys):
            if not np.isnan(y):
                steps.append(f"L{x},{y}" if drawing else f"M{x},{y}h0")
            drawing = not np.isnan(y)
        return element("path", css=css, d="".join(steps))

    def band(self, xs: ArrayLike, low: ArrayLike, high: ArrayLike, css: str) -> Markup:
        outline = self._placed(xs, low) + self._placed(xs, high)[::-1]
        return element("polygon", css=css, points=" ".join(f"{x},{y}" for x, y in outline))

    def dot(self, x: float, y: float, css: str) -> Markup:
        [(across, down)] = self._placed([x], [y])
        return element("circle", css=css, cx=across, cy=down, r=5)

    def figure(self, description: str, x_labels: dict[float, str], *marks: Markup) -> Markup:
        axes = []
        for value in _round_values(*self.y):
            [(_, y)] = self._placed([self.x[0]], [value])
            axes.append(self.line(self.x, [value, value], "grid"))
            axes.append(element("text", _tick(value), x=_LEFT - 8, y=round(y + 4, 1), text_anchor="end"))
        for value, label in x_labels.items():
            [(x, _)] = self._placed([value], [self.y[0]])
            anchor = "start" if value == self.x[0] else "end" if value == self.x[1] else "middle"
            axes.append(element("text", label, x=x, y=self.height - 5, text_anchor=anchor))
        return element(
            "svg", *axes, *marks, viewBox=f"0 0 {self.width} {self.height}", role="img", aria_label=description
        )

    def _placed(self, xs: ArrayLike, ys: ArrayLike) -> list[tuple[float, float]]:
        across = _LEFT + _share(xs, *self.x) * (self.width - _LEFT - _RIGHT)
        down = self.height - _BOTTOM - _share(ys, *self.y) * (self.height - _TOP - _BOTTOM)
        return list(zip(across.round(1).tolist(), down.round(1).tolist(), strict=True))


def _share(values: ArrayLike, low: float, high: float) -> np.ndarray:
    numbers = np.asarray(values, dtype=float)
    return np.asarray((numbers - low) / (high - low) if high > low else numbers * 0 + 0.5)


def _round_values(low: float, high: float) -> list[float]:
    rough = (high - low) / _Y_TICKS
    if not 0 < rough < np.inf:
        return [low]
    power = 10 ** np.floor(np.log10(rough))
    step = min((power * factor for factor in (1, 2, 5, 10)), key=lambda each: abs(np.log(each / rough)))
    return [float(n * step) for n in range(int(np.ceil(low / step)), int(np.floor(high / step)) + 1)]


def _tick(value: float) -> str:
    """Short enough for the margin."""
    size, mark = next(((size, mark) for size, mark in _LARGE if abs(value) >= size), (1, ""))
    return f"{value / size:,.6g}{mark}"
