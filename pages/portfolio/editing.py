"""The forms that change a model's owner and limits."""

import streamlit as st

from casebench.core.portfolio.health import owners_in
from casebench.core.portfolio.rules import LimitEdit
from casebench.core.render.health import metric_words
from casebench.core.workflows.models import rule_changes, set_limits, set_owner
from casebench.core.workflows.workspace import Store
from casebench.data import clock
from casebench.data.hashing import fingerprint
from casebench.data.series import ALL, SeriesKey, World
from casebench.pages.shell.recording import show_report, write
from casebench.pages.shell.text import muted, paragraph, section, show, tag

_EDITED = "rule-edited"
_LIMITS = {"lower": "Lower limit", "warn_lower": "Lower warning", "warn_upper": "Upper warning", "upper": "Upper limit"}
_BETTER = {None: "Neither", "higher": "Higher", "lower": "Lower"}


def editing_panel(store: Store, world: World, key: SeriesKey) -> None:
    show_report(_EDITED)
    limits, owner = st.columns([2, 1], gap="large")
    with limits:
        _limits_form(store, world, key)
    with owner:
        _owner_form(store, world, key.model)
    edits = [
        part
        for entry in rule_changes(store, world.name)[::-1]
        if entry.model == key.model
        for part in (
            paragraph(f"{entry.change} {entry.reason}"),
            tag("p", f"{entry.actor} · {clock.minute(entry.recorded_at)}", css="muted small"),
        )
    ]
    show(section("Earlier edits", *edits) if edits else None)


def _limits_form(store: Store, world: World, key: SeriesKey) -> None:
    now = LimitEdit.of(world.rule_for(key))
    own = fingerprint([world.name, *key, vars(now)])

    def save(name: str) -> None:
        given = LimitEdit(**{field: st.session_state[f"{field}-{own}"] for field in vars(now)})
        set_limits(store, world.name, key, given, name, st.session_state[f"reason-{own}"])

    segmented = key.segment == ALL and len(world.by_metric[key.metric]) > 1
    reach = " They also hold for each segment that has none of its own." if segmented else ""
    show(section(f"Limits of {metric_words(key)}", muted(f"They are applied to the whole history.{reach}")))
    with st.form(f"limits-{own}", border=False, enter_to_submit=False):
        with st.container(horizontal=True):
            for field, label in _LIMITS.items():
                # Unlike a field that starts with a value, one that starts empty can be emptied again.
                st.session_state.setdefault(f"{field}-{own}", getattr(now, field))
                st.number_input(label, value=None, format="%g", placeholder="None", key=f"{field}-{own}")
        with st.container(horizontal=True):
            st.number_input("Values running that make a breach", 1, value=now.periods, key=f"periods-{own}")
            st.selectbox("Better is", _BETTER, [*_BETTER].index(now.better), _BETTER.__getitem__, key=f"better-{own}")
        st.text_input("Why", key=f"reason-{own}", max_chars=2000)
        st.form_submit_button("Save the limits", on_click=write, args=(_EDITED, save, "The limits are on the record."))


def _owner_form(store: Store, world: World, model: str) -> None:
    owners = owners_in(world)
    own = fingerprint([world.name, model, owners])

    def save(name: str) -> None:
        set_owner(store, world.name, model, st.session_state[f"owner-{own}"], name)

    show(section("Owner", muted("A person or a team, for all of this model's series.")))
    with st.form(f"owner-form-{own}", border=False, enter_to_submit=False):
        st.text_input("Owner", ", ".join(owners), 120, key=f"owner-{own}", label_visibility="collapsed")
        st.form_submit_button("Save the owner", on_click=write, args=(_EDITED, save, "The owner is on the record."))
