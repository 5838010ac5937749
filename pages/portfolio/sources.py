"""How a dataset's live sources and its notifications are doing. Only the watch file can change either."""

import streamlit as st

from casebench.core.domain.watching import SourceHealth
from casebench.core.render.sources import HEALTH_WORDS, source_sentence
from casebench.core.workflows.sources import destination_states, source_states, unsent
from casebench.core.workflows.workspace import Store
from casebench.data import clock
from casebench.data.wording import counted, listed
from casebench.pages.shell.links import link
from casebench.pages.shell.text import Content, Tone, badge, muted, notice, section, show, table, tag

_TONES: dict[SourceHealth, Tone] = {"working": "green", "failing": "red", "silent": "amber", "not_asked": "amber"}


def source_notices(store: Store, only: str | None = None, *, linked: bool = True) -> None:
    """What needs a person, of one dataset's watch or of all."""
    now = clock.now()
    for dataset, states in source_states(store).items():
        if only not in (None, dataset):
            continue
        troubled, said = [state for state in states if state.needs_person(now)], []
        if troubled and troubled[0].health(now) == "not_asked":
            said.append(f"No data is being fetched for {dataset}. {source_sentence(troubled[0], now)}")
        elif troubled:
            needs = f"{counted(len(troubled), 'source')} of {dataset} {'need' if troubled[1:] else 'needs'} attention"
            said.append(f"{needs}: {listed([state.label for state in troubled], most=3)}.")
        if stuck := unsent(store, dataset):
            said += [f"{counted(len(stuck), 'message')} could not be sent yet."] if stuck[0].attempts else []
        if said:
            with st.container(horizontal=True, vertical_alignment="center"):
                notice(" ".join(said), tone="amber")
                if linked:
                    link("models", "See the sources", ":material/cable:", dataset=dataset, view="sources")


def sources_table(store: Store, dataset: str) -> bool:
    """False, with nothing drawn, if the dataset has no watch."""
    states, now = source_states(store).get(dataset), clock.now()
    if states is None:
        return False
    rows: list[list[Content]] = [
        [
            tag("div", state.label, css="roomy"),
            badge(HEALTH_WORDS[health := state.health(now)], _TONES[health]),
            _time(state.succeeded_at),
            _time(state.news_at if state.series else None),
            source_sentence(state, now) if health != "working" else None,
        ]
        for state in states
    ]
    header = ["Source", "State", "Last succeeded", "Last had new data", ""]
    show(section(f"Sources of {dataset}", table(header, rows) if rows else muted("Its watch file has none.")))
    waiting, receivers = unsent(store, dataset), list[list[Content]]()
    for destination in destination_states(store, dataset):
        own = [each for each in waiting if each.destination == destination.destination]
        state = badge(f"{len(own):,} waiting", "amber") if own else badge("None waiting", "green")
        since = f"Since {clock.minute(own[0].created_at)}. {own[0].error or ''}" if own else None
        receivers.append([destination.label, state, since])
    show(
        section(
            "Notifications", table(["To", "Messages", ""], receivers) if receivers else muted("Nobody is notified.")
        )
    )
    show(muted("Sources and destinations are set in the watch file on the server, and cannot be changed here."))
    return True


def _time(moment: int | None) -> Content:
    return tag("span", clock.minute(moment), css="line") if moment else "Never"
