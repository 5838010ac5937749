"""Runs: start, watch, stop and continue them, and read what each one did."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from casebench.core.domain.runs import Run, Totals
from casebench.core.render.words import origin, spend_lines
from casebench.core.runs.estimate import dollars
from casebench.core.runs.plan import Mode
from casebench.core.workflows import background, workspace
from casebench.core.workflows.attempts import Attempt
from casebench.core.workflows.background import RunStatus, State
from casebench.core.workflows.runs import RunRequest
from casebench.core.workflows.standing import lag_of
from casebench.core.workflows.workspace import Store, open_store
from casebench.data import clock
from casebench.data.errors import CasebenchError
from casebench.data.hashing import fingerprint
from casebench.data.wording import counted, plain
from casebench.pages.setup.launching import launcher, new_run
from casebench.pages.setup.manifest import manifest, reproduce
from casebench.pages.setup.standing import adopt_button
from casebench.pages.setup.transcript import transcripts
from casebench.pages.shell.commands import run_command
from casebench.pages.shell.context import chosen_run_name, reviewer
from casebench.pages.shell.fragments import fragment, lazy_tabs
from casebench.pages.shell.links import link, linked
from casebench.pages.shell.text import Html, Tone, badge, headline, muted, notice, paragraph, show, tag

_POLL_SECONDS = 1
_LONG_WAIT_SECONDS = 30
_TONES: dict[State, Tone] = {
    "running": "blue",
    "stopping": "amber",
    "finished": "green",
    "failed": "red",
    "stopped": "amber",
}


@dataclass(frozen=True)
class Listed:
    run: Run
    totals: Totals
    status: RunStatus

    @property
    def active(self) -> bool:
        return self.status.state in ("running", "stopping")

    @property
    def badge(self) -> Html:
        if self.status.state == "finished" and self.totals.failed:
            return badge(f"{self.totals.failed:,} failed", "amber")
        return badge(plain(self.status.state), _TONES[self.status.state])


def main() -> None:
    store = open_store()
    runs = _listed(store)
    if not workspace.list_datasets(store):
        headline("There are no cases to run on.")
        link("data", "Import or generate cases", ":material/database:")
    elif not runs or st.query_params.get("view") == "new":
        headline("Start a run.", "An agent investigates each case. The run goes on if you close this tab.")
        like = runs.get(st.query_params.get("like", ""))
        new_run(store, like.run if like and not background.refusal(like.run.spec) else None)
        if runs:
            link("runs", "Back to the runs", ":material/arrow_back:")
    else:
        name = chosen_run_name() or next(iter(runs))
        chosen = runs.get(name) or _one(store, workspace.get_run(store, name), Totals())
        every = _POLL_SECONDS if any(each.active for each in runs.values()) else None
        fragment(_watch, run_every=every)(store, chosen)
        if not chosen.run.spec.recorded:
            _continue(store, chosen)
            if chosen.run.name != chosen.run.dataset and not chosen.run.spec.faults and chosen.totals.findings:
                adopt_button(store, chosen.run, "Use its agent and thresholds for new cases", {}, like=chosen.run.name)
        _details(store, chosen.run, every)


def _listed(store: Store) -> dict[str, Listed]:
    """Newest first."""
    totals = workspace.run_totals(store)
    return {run.name: _one(store, run, totals.get(run.name, Totals())) for run in reversed(workspace.list_runs(store))}


def _one(store: Store, run: Run, totals: Totals) -> Listed:
    return Listed(run, totals, background.status(store, run, totals))


def _watch(store: Store, drawn: Listed) -> None:
    now = _listed(store).get(drawn.run.name)
    if now is None or now.status != drawn.status or (not now.active and now != drawn):
        st.rerun()
    run, totals, status = now.run, now.totals, now.status
    show(tag("p", origin(run, workspace.get_dataset(store, run.dataset)), css="origin"))
    failed = f"{counted(totals.failed, 'result')} failed and went to a person." if totals.failed else ""
    used = _use(store, run)
    state, attempt = f"{'is' if now.active else 'has'} {status.state}", status.attempt
    done, total = run.done, run.planned
    if attempt and attempt.retry:
        done, total = attempt.done, attempt.total or totals.failed
        title = f"The retry of “{run.name}” {state}, with {done:,} of {counted(total, 'failed case')} tried again."
    elif status.state == "failed":
        title, failed = f"“{run.name}” failed on every case.", "They all went to a person."
    else:
        title = f"“{run.name}” {state}, with {done:,} of {counted(total, 'result')}."
    cap = workspace.last_cap(store, run.name)
    limit = "" if cap is None else f" Its last cost limit was {dollars(cap)}."
    headline(title, " ".join([failed, *used]).strip(), "" if now.active else limit)
    if now.active:
        st.progress(min(1.0, done / max(total, 1)))
    if attempt and now.active and run.spec.live and (trouble := _trouble(attempt)):
        notice(trouble, tone="amber")
    if status.reason:
        notice(status.reason, tone="red" if status.state == "failed" else "amber")
    with st.container(horizontal=True, vertical_alignment="center"):
        link("runs", "New run", ":material/add:", view="new")
        if not (now.active or background.refusal(run.spec)):
            label = "New run with its settings" if totals.findings else "Correct its settings"
            link("runs", label, ":material/edit:", view="new", like=run.name)
        link("queue", "Open its queue", ":material/inbox:", run=run.name)
        if status.cancellable and st.button("Cancel the run", icon=":material/stop_circle:"):
            reviewer()  # Someone who has just lost access gets no further.
            background.cancel(store, run.name)
            st.rerun()
        if not now.active:
            _delete(store, run)
    if status.state == "running" and not status.cancellable:
        show(muted("It was not started from this page. Stop it where it was started, with Ctrl-C."))


def _use(store: Store, run: Run) -> list[str]:
    if run.spec.recorded:
        return ["It was opened from a file. You can read, compare and replay it, but not continue it."]
    return spend_lines(workspace.spent(store, run.name)) if run.spec.live else ["It sends nothing and costs nothing."]


def _trouble(attempt: Attempt) -> str:
    quiet = (clock.now() - max(attempt.at, attempt.progressed_at)) // 1_000_000
    waiting = f"No case has finished for {counted(quiet, 'second')}. " if quiet >= _LONG_WAIT_SECONDS else ""
    setbacks = f"{counted(attempt.setbacks, 'request')} failed or timed out. The latest: {attempt.last_setback}"
    return waiting + (setbacks if attempt.setbacks else "")


def _delete(store: Store, run: Run) -> None:
    with st.popover("Delete", icon=":material/delete:", type="tertiary"):
        show(paragraph(f"This deletes “{run.name}” and its {counted(run.done, 'result')} for good."))
        if not st.button("Delete the run", type="primary", key=f"delete-{fingerprint(run.name)}"):
            return
        reviewer()  # Someone who has just lost access gets no further.
        try:
            workspace.delete_run(store, run.name, confirm=True)
        except CasebenchError as error:
            notice(str(error), tone="red")
        else:
            st.query_params.clear()
            st.rerun()


def _continue(store: Store, chosen: Listed) -> None:
    run = chosen.run
    behind = lag_of(store, run, workspace.get_dataset(store, run.dataset))
    ways: list[tuple[object, Mode, str]] = [
        (not run.finished, "resume", "Resume: finish what is missing"),
        (behind, "update", f"It lags its dataset, which has {counted(behind, 'new or changed case')}"),
        (chosen.totals.failed, "retry", "Try the failed cases again"),
    ]
    if chosen.active or not (way := next((each for each in ways if each[0]), None)):
        return
    _, mode, title = way
    with st.container(border=True):
        show(tag("strong", title))
        if refusal := background.refusal(run.spec):
            show(muted(refusal))
            run_command(store, run.name, run.dataset, run.spec, mode)
        else:
            launcher(store, RunRequest(run.name, run.dataset, run.spec, mode), run.name)


def _details(store: Store, run: Run, every: int | None) -> None:
    panels: dict[str, Callable[[], None]] = {
        "All runs": partial(fragment(_all_runs, run_every=every), store),
        "Manifest": partial(manifest, run),
        "Transcripts": partial(transcripts, store, run),
        "Reproduce": partial(reproduce, store, run),
    }
    lazy_tabs(panels, "runs-tab")


def _all_runs(store: Store) -> None:
    with st.container(gap=None):
        for place, each in enumerate(_listed(store).values(), 1):
            run, status = each.run, each.status
            about = f"{plain(run.spec.architecture)}, on {run.dataset}, by {run.producer}"
            why = tag("div", status.reason, css="small") if status.reason else None
            row = tag(
                "div",
                tag("div", each.badge),
                tag("div", tag("strong", run.name), tag("div", about, css="muted small"), why),
                tag("div", f"{run.done:,} of {run.planned:,}"),
                tag("div", clock.minute(run.created_at), css="muted small"),
                css="row",
            )
            linked("row", row, "runs", f"Open run {place}", run=run.name)


if __name__ == "__main__":
    main()
