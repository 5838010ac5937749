"""The report's charts, as inline SVG."""

from collections.abc import Sequence

from markupsafe import Markup

from casebench.core.render.html.svg import WIDTH, Plot, element
from casebench.core.scoring.figures import Report

_ROW, _NAMES, _VALUES, _AXIS = 22, 220, 56, 20
_LONGEST_NAME = 34
_TICKS = (0, 0.25, 0.5, 0.75, 1)


def rates(description: str, rows: Sequence[tuple[str, Report, str]], mark: float | None = None) -> Markup:
    """A dot and its interval for each name, estimate and CSS class, from 0 to 100%. `mark` is a dashed line."""
    rows = [row for row in rows if row[1]["value"] is not None]
    bottom = _ROW * len(rows)

    def x(share: float) -> float:
        return round(_NAMES + share * (WIDTH - _NAMES - _VALUES), 1)

    marks = [element("path", css="grid", d=f"M{x(tick)},0V{bottom}") for tick in _TICKS]
    marks += [element("text", f"{tick:.0%}", x=x(tick), y=bottom + 15, text_anchor="middle") for tick in _TICKS]
    if mark is not None:
        marks.append(element("path", css="guide", d=f"M{x(mark)},0V{bottom}"))
    for place, (name, figure, css) in enumerate(rows):
        y = place * _ROW + _ROW // 2
        short = name if len(name) <= _LONGEST_NAME else f"{name[:12]}…{name[13 - _LONGEST_NAME :]}"
        marks.append(element("text", short, css="name", x=_NAMES - 12, y=y + 4, text_anchor="end"))
        if figure["low"] is not None:
            marks.append(element("path", css=f"reach {css}", d=f"M{x(figure['low'])},{y}H{x(figure['high'])}"))
        marks.append(element("circle", css=f"point {css}", cx=x(figure["value"]), cy=y, r=3.5))
        marks.append(element("text", f"{figure['value']:.1%}", css="name", x=WIDTH, y=y + 4, text_anchor="end"))
    return element("svg", *marks, viewBox=f"0 0 {WIDTH} {bottom + _AXIS}", role="img", aria_label=description)


def accuracy(contrast: Report, rule: Report) -> Markup:
    rows = [(row["name"], row["accuracy"], row["verdict"] or "") for row in contrast["conditions"]]
    return rates("Accuracy of each run", [*rows, ("Rule baseline (3σ)", rule, "rule")], rows[0][1]["value"])


def reliability(bins: Sequence[Report]) -> Markup:
    """Accuracy against stated confidence, in percent."""
    start = min(50, *(int(each["confidence"] * 10) * 10 for each in bins))
    plot = Plot((start, 100), (0, 104))
    marks = [plot.line((start, 100), (start, 100), "guide")]
    for each in bins:
        claimed, right = each["confidence"] * 100, each["accuracy"]
        marks.append(plot.line([claimed] * 2, [right["low"] * 100, right["high"] * 100], "reach"))
        marks.append(plot.dot(claimed, right["value"] * 100, "point"))
    return plot.figure("Accuracy against confidence", {tick: f"{tick}%" for tick in range(start, 101, 10)}, *marks)
