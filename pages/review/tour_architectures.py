"""The tour's step on when tools pay. Its figures are worked out from the bundled recording."""

from collections.abc import Iterator

import streamlit as st

from casebench.core.scoring.figures import Report
from casebench.core.workflows.tour import Tour, recorded_architectures
from casebench.pages.evaluate.traces import traces_side_by_side
from casebench.pages.review.side_by_side import verdicts_side_by_side
from casebench.pages.shell.text import Content, Html, badge, headline, muted, section, show, table, tag

ARCHITECTURES = "Two architectures"
_DEPTHS = {"ordinary": "Fits in one prompt", "deep": "Has to be searched for"}
_OUTCOMES = {"better": badge("Better", "green"), "worse": badge("Worse", "red")}


def architectures(tour: Tour) -> None:
    with st.spinner("Opening the recording"):
        found = recorded_architectures(tour)
    headline(
        "Two kinds of agent: tools pay only where the cause has to be searched for.",
        "A single-shot analyst gets its evidence in one prompt. A tool-using one asks, and can follow one answer with "
        "the next question. A good digest in the prompt does most of that work, for fewer tokens.",
    )
    asking = _panel("No drilling down, against tools", found.control, "Fixed evidence")
    digest = _panel("A digest in the prompt, against tools", found.by_a_model, "Single-shot")
    show(tag("div", asking, digest, css="pair"))
    show(section("A case that the language model got right only with tools"))
    verdicts_side_by_side(*found.won)
    traces_side_by_side(*found.won)


def _panel(title: str, report: Report, baseline: str) -> Html:
    ratio = report["second"]["tokens"]["mean"] / report["first"]["tokens"]["mean"]
    return section(
        title,
        table(("The evidence", "Cases", baseline, "Tools", "Tools are"), _rows(report)),
        muted(f"Right verdicts, by {report['second']['producer']}. Tools took about {ratio:.1f} times the tokens."),
    )


def _rows(report: Report) -> Iterator[list[Content]]:
    groups = {group["name"]: group for group in report["by_depth"]}
    for name, said in _DEPTHS.items():
        group = groups[name]
        outcome = _OUTCOMES.get(group["verdict"], badge("Not shown to differ", "grey"))
        yield [said, str(group["difference"]["n"]), f"{group['first']:.0%}", f"{group['second']:.0%}", outcome]
