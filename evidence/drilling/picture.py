"""A line chart as a PNG, for a model to look at."""

from io import BytesIO

import numpy as np

from casebench.data import clock
from casebench.data.series import Series

WIDTH, HEIGHT = 720, 320
_LEFT, _TOP, _RIGHT, _BOTTOM = 76, 30, WIDTH - 16, HEIGHT - 28
_INK, _LINE, _FAINT = "#1b2230", "#2a62c9", "#9aa3b2"


def line_chart(series: Series, usual: float | None, title: str) -> bytes:
    # Not at the top: few runs draw anything.
    from PIL import Image, ImageDraw

    picture = Image.new("P", (WIDTH, HEIGHT), "white")
    draw = ImageDraw.Draw(picture)
    levels = np.append(series.values, [] if usual is None else [usual])
    low, high, span = levels.min(), levels.max(), max(int(series.times[-1] - series.times[0]), 1)

    def height(value: float) -> float:
        return float(_BOTTOM - (_BOTTOM - _TOP) * ((value - low) / (high - low) if high > low else 0.5))

    draw.text((_LEFT, 8), title, _INK, font_size=13)
    draw.line([(_LEFT, _TOP), (_LEFT, _BOTTOM), (_RIGHT, _BOTTOM)], _FAINT)
    for value in np.linspace(low, high, 4 if high > low else 1):
        draw.text((_LEFT - 6, height(value)), f"{value:.4g}", _INK, anchor="rm", font_size=12)
    for place, time, anchor in ((_LEFT, series.times[0], "la"), (_RIGHT, series.times[-1], "ra")):
        draw.text((place, _BOTTOM + 6), clock.readable(int(time)), _INK, anchor=anchor, font_size=12)
    if usual is not None:
        draw.line([(_LEFT, height(usual)), (_RIGHT, height(usual))], _FAINT)
        draw.text((_LEFT + 4, height(usual) - 2), "usual", _FAINT, anchor="ld", font_size=12)
    across = _LEFT + (_RIGHT - _LEFT) * ((series.times - series.times[0]) / span)
    points = [(float(x), height(value)) for x, value in zip(across, series.values, strict=True)]
    draw.line(points, _LINE, width=2)
    draw.circle(points[-1], 3, _LINE)
    picture.save(file := BytesIO(), "PNG")
    return file.getvalue()
