"""Where a case's series moved: the finding's answer, the breakdown, and the controls to drill by hand."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from casebench.core.domain.datasets import Dataset, StoredCase
from casebench.core.render.fields import value_words
from casebench.core.render.slices import slice_words, whereabouts_sentence
from casebench.core.render.words import case_time
from casebench.core.review.dossier import Dossier
from casebench.core.review.drilling import BrokenDown, Drill, broken_down, drillable, slice_view, whereabouts
from casebench.core.workflows.workspace import Store
from casebench.data.hashing import fingerprint
from casebench.evidence.drilling.reach import short
from casebench.evidence.items import UNAVAILABLE
from casebench.evidence.kinds.asked import BREAKDOWN
from casebench.pages.review.breakdown_chart import breakdown_figure, breakdown_height
from casebench.pages.shell.charts import case_figure, draw
from casebench.pages.shell.fragments import fragment
from casebench.pages.shell.text import Html, muted, paragraph, section, show, table, tag

_COLUMNS = ("values_before", "values_now", "shares_of_change", "record_shares_before", "record_shares_now")
_OFFSETTING = 1.5


def where_it_moved(store: Store, dataset: Dataset, case_id: str, dossier: Dossier | None, dated: bool = False) -> None:
    """Nothing, unless the series has slices. Without a `dossier`, as in a blind review, nothing of a finding shows.

    `dated` says that it ends at the case's time, for a page that also shows later data.
    """
    if (stored := drillable(store, dataset, case_id)) is None:
        return
    found = whereabouts(store, stored, dossier) if dossier else None
    answer = whereabouts_sentence(found, dataset) if found else "Break the series down to see which part of it moved."
    until = f" This is as of the case of {case_time(dataset, stored.case.as_of)}." if dated else None
    show(section("Where it moved", paragraph(answer, tag("span", until, css="muted"))))
    located = [Drill.at(each.where) for each in found.slices if each.known] if found else []
    seen = dossier and [dossier.run.name, dossier.result.trial, dossier.attempt]
    _by_hand(store, dataset, stored, located, found.since if found else None, f"drill-{fingerprint([case_id, seen])}")


@fragment
def _by_hand(
    store: Store, dataset: Dataset, stored: StoredCase, located: list[Drill], since: str | None, key: str
) -> None:
    shown = broken_down(store, stored, st.session_state.get(key) or next(iter(located), Drill()), since)
    drill = shown.drill
    with st.container(gap="xsmall"):
        if shown.rows:
            show(_caption(shown, dataset))
            about = "Each value's usual and present level, and its share of the change"
            draw(breakdown_figure(shown), about, breakdown_height(shown), f"{key}-breakdown")
            show(_numbers(shown, dataset))
        else:
            show(muted(f"There is nothing to compare. {shown.answer.get(UNAVAILABLE, '')}"))
        _controls(shown, located, key)
        if drill.steps:
            show(tag("p", "The series of ", tag("strong", slice_words(drill.where)), css="small"))
            figure = case_figure(slice_view(store, stored, Drill(drill.steps), dataset.details.get("window_rows")))
            figure.update_traces(name="At the case's time", selector={"name": "Flagged"})
            draw(figure, "The slice's series up to the case's time, against its expected range", 220, f"{key}-series")


def _controls(shown: BrokenDown, located: list[Drill], key: str) -> None:
    drill, by, value, target = shown.drill, f"{key}-by", f"{key}-value", f"{key}-located"

    def go(to: Callable[[], Drill]) -> Callable[[], None]:
        return lambda: st.session_state.update({key: to()})

    def narrowed() -> Drill:
        chosen = st.session_state[value]
        return Drill(tuple(drill.within.items()), drill.by) if chosen is None else drill.narrowed(chosen)

    st.session_state.update({by: drill.by, value: drill.where.get(drill.by)})
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        regrouped = go(lambda: replace(drill, by=st.session_state[by]))
        st.selectbox("Break down by", shown.dimensions, key=by, on_change=regrouped, width=170)
        st.selectbox(
            "Narrow to", shown.values, None, key=value, on_change=go(narrowed), placeholder="Choose a value", width=190
        )
        up = go(drill.widened)
        st.button("Back up", f"{key}-up", on_click=up, icon=":material/arrow_upward:", disabled=not drill.steps)
        if len(located) == 1:
            back = go(lambda: located[0])
            st.button("The finding's slice", f"{key}-back", on_click=back, disabled=drill == located[0])
        elif located:
            st.session_state[target] = located.index(drill) if drill in located else None
            st.selectbox(
                "The finding's slices",
                range(len(located)),
                None,
                lambda place: slice_words(located[place].where),
                key=target,
                on_change=go(lambda: drill if st.session_state[target] is None else located[st.session_state[target]]),
                placeholder="Choose a slice",
            )


def _caption(shown: BrokenDown, dataset: Dataset) -> Html:
    drill, answer = shown.drill, shown.answer
    before, now, since = (
        value_words(BREAKDOWN.field(name), answer[name], dataset) for name in ("total_before", "total_now", "since")
    )
    title = f"By {short(drill.by)}" + (f", within {slice_words(drill.within)}" if drill.within else "")
    remarks = [f"Together: usually {before}, and {now} since {since}."]
    if len(shown.rows) < answer["slices_in_all"]:
        remarks.append(f"These {len(shown.rows)} of {answer['slices_in_all']:,} add most to the change.")
    if any(abs(row["shares_of_change"] or 0) > _OFFSETTING for row in shown.rows.values()):
        remarks.append("They move against each other, so a share can pass 100%.")
    return tag("p", tag("strong", f"{title}. "), tag("span", " ".join(remarks), css="muted"), css="small")


def _numbers(shown: BrokenDown, dataset: Dataset) -> Html:
    fields = {name: BREAKDOWN.field(name) for name in _COLUMNS}
    rows = (
        [short(value), *(value_words(field, row[name], dataset) for name, field in fields.items())]
        for value, row in shown.rows.items()
    )
    header = [short(shown.drill.by), *(field.label for field in fields.values())]
    return tag("details", tag("summary", "The numbers", css="muted small"), table(header, rows))
