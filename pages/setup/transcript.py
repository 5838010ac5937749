"""What was said in a run, turn by turn. All of it is shown as text, but for the charts that a model was sent."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import streamlit as st

from casebench.core.domain.runs import Run
from casebench.core.providers.protocol import END_TURN, TOOL_USE, Image, Message, Prompt, Reply
from casebench.core.render import words
from casebench.core.render.images import safe_png
from casebench.core.render.questions import question_words
from casebench.core.render.slices import location_words
from casebench.core.review.case_record import read_case_record
from casebench.core.review.dossier import search_transcripts, transcript_of
from casebench.core.workflows.workspace import Store
from casebench.data.hashing import fingerprint
from casebench.data.mechanisms import MECHANISMS
from casebench.data.wording import counted, plain
from casebench.evidence.tools.executor import QUESTION_NAMES
from casebench.pages.review.blind import hides_agent
from casebench.pages.shell.blind_mode import blind_mode
from casebench.pages.shell.context import reviewer
from casebench.pages.shell.links import link
from casebench.pages.shell.text import (
    Content,
    Html,
    badge,
    bullets,
    muted,
    notice,
    paragraph,
    section,
    show,
    table,
    tag,
)

# A model can nest without end. No answer that fits the schema is deeper.
_DEEPEST = 5


def transcripts(store: Store, run: Run) -> None:
    key, blind = f"transcript-{fingerprint(run.name)}", blind_mode()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        hint = "Off in blind mode" if blind else "A model, a case, an error or any other words"
        text = st.text_input("Search the transcripts", key=f"{key}-text", placeholder=hint, disabled=blind)
        failed_only = st.checkbox("Only the failed ones", key=f"{key}-failed")
        text = "" if blind else text.strip()
        # The label and the bound stay the same while a run grows, so the choice does too.
        place = st.number_input(
            "Result", 1, max(run.planned, 1), key=f"{key}-{fingerprint([text, failed_only])}", width=160
        )
    found, narrowed = search_transcripts(store, run, text, failed_only=failed_only), bool(text or failed_only)
    if not found:
        show(muted("No transcript fits that." if narrowed else "The run has no result yet."))
        return
    place = min(place, len(found))
    show(muted(f"Result {place:,} of {len(found):,}{' found' * narrowed}."))
    dossier, transcript = transcript_of(store, run, *found[place - 1])
    result = dossier.result
    took = "time not measured" if result.latency is None else f"{result.latency:.2f} seconds"
    about = f"Trial {result.trial}, attempt {dossier.attempt}, {took}."
    show(paragraph(tag("strong", words.series_words(dossier.case.case.key)), " ", tag("span", about, css="muted")))
    link(
        "case", "Open the case", ":material/arrow_forward:", run=run.name, case=result.case_id, trial=str(result.trial)
    )
    if hides_agent(store, dossier, read_case_record(store, dossier, reviewer())):
        notice("This case is reviewed blind. Give your own verdict on it first.")
        return
    for failure in filter(None, (result.failure, result.review_failure)):
        notice(failure, tone="amber")
    show(
        conversation("Analyst", dossier.run.spec.producer, transcript.analyst),
        conversation("Reviewer agent", dossier.run.spec.review_producer, transcript.reviewer),
    )


def conversation(speaker: str, producer: str, messages: Sequence[Message]) -> Html | None:
    rows = (
        (badge("Was sent"), tag("div", *_sent(message)))
        if isinstance(message, Prompt)
        else (badge("Replied", "blue"), tag("div", *_replied(message)))
        for message in messages
    )
    return section(speaker, muted(f"This is {producer}."), table((), rows, css="turns")) if messages else None


def folded(title: str, text: str) -> Html:
    return tag("details", tag("summary", title), tag("pre", text, css="verbatim"))


def _sent(prompt: Prompt) -> Iterator[Html]:
    for result in prompt.tool_results:
        yield folded("A tool's error" if result.is_error else "A tool's result", result.content)
        yield from map(_picture, result.images)
    if prompt.text:
        yield folded(f"A prompt of {counted(len(prompt.text), 'character')}", prompt.text)


def _picture(image: Image) -> Html:
    if (data := safe_png(image)) is None:
        return muted("An image is not shown, since it is not a small PNG.")
    about = "The chart that the model was sent"
    return tag("img", src=f"data:image/png;base64,{data}", alt=about, style="max-width: 100%")


def _replied(reply: Reply) -> Iterator[Content]:
    yield from (muted(f"An attempt failed: {reason}") for reason in reply.retried)
    try:
        yield _fields(json.loads(reply.text))
        yield folded("As it was written", reply.text)
    except (ValueError, RecursionError):
        yield paragraph(reply.text) if reply.text else None
    for call in reply.tool_calls:
        asked = f": {question_words(call.name, call.arguments, None)}" if call.name in QUESTION_NAMES else None
        called = paragraph("Called ", tag("strong", call.name.replace("_", " ")), asked)
        yield tag("div", called, _fields(call.arguments))
    if reply.stop_reason not in (END_TURN, TOOL_USE):
        yield badge(f"Ended early: {reply.stop_reason.replace('_', ' ')}", "amber")


def _slices(key: object, value: object) -> str | None:
    """A dimension's name is the user's, and stays as it is spelled."""
    given: list[Any] = value if isinstance(value, list) else [value]
    if key not in ("where", "without", "location") or not all(isinstance(each, dict) for each in given):
        return None
    if not all(isinstance(part, str | int) for each in given for part in each.values()):
        return None
    return location_words([{str(name): str(part) for name, part in each.items()} for each in given])


def _fields(value: object, depth: int = 0) -> Content:
    if isinstance(value, dict | list) and depth == _DEEPEST:
        return "…"
    if isinstance(value, dict):
        named = (
            (tag("dt", plain(str(key))), tag("dd", _slices(key, each) or _fields(each, depth + 1)))
            for key, each in value.items()
        )
        return tag("dl", *(part for pair in named for part in pair), css="fields")
    if isinstance(value, list):
        if value and all(isinstance(each, str) and each in MECHANISMS for each in value):
            return ", ".join(map(words.mechanism_words, value))
        if len(value) > 1:
            return bullets(_fields(each, depth + 1) for each in value)
        return _fields(value[0], depth + 1) if value else "–"
    if value in MECHANISMS:
        return words.mechanism_words(value)
    return "–" if value is None else "Yes" if value is True else "No" if value is False else str(value)
