"""What shaped a run, and the two ways to have it again: its command, and a replay."""

from dataclasses import asdict
from functools import partial

import streamlit as st

from casebench.core.domain.runs import Run
from casebench.core.render.front_ends import CONTROLS
from casebench.core.runs.replay import Replay, replay_run
from casebench.core.support.versions import readable_pin
from casebench.core.workflows.runs import unused_name
from casebench.core.workflows.workspace import Store
from casebench.data import clock
from casebench.data.wording import plain
from casebench.pages.setup.options import option_words
from casebench.pages.setup.transcript import folded
from casebench.pages.shell.commands import run_command
from casebench.pages.shell.jobs import Job, watch
from casebench.pages.shell.text import muted, notice, paragraph, section, show, table, tag

_MOST_MISMATCHES = 50


def manifest(run: Run) -> None:
    spec, pinned, prompts = run.spec, run.manifest, run.prompts
    settings = {"Started": clock.minute(run.created_at), "Cases": f"{run.cases:,} of {run.dataset}"}
    settings |= {CONTROLS[name]: option_words(name, value) for name, value in spec if value not in (None, ())}
    if spec.by_offline_analyst:
        del settings[CONTROLS["max_tokens"]]
    settings[CONTROLS["prompt"]] += f", version {prompts.version}" if prompts.version else ""
    if pinned.memory is not None:
        settings["Decisions learned"] = f"Up to entry {pinned.memory:,} of the record" if pinned.memory else "None yet"
    pins = {"data": pinned.data, **asdict(pinned.pins)}
    changed = sorted({plain(pin).lower() for later in pinned.later_pins for pin in later.changed_from(pinned.pins)})
    hashes = table((), ((plain(pin), tag("code", readable_pin(value))) for pin, value in pins.items()), css="hashes")
    later = muted(f"Cases were added after a change to: {', '.join(changed)}.") if changed else None
    parts = section("Settings", table((), settings.items())), section("Versions and hashes", hashes, later)
    show(tag("div", *parts, css="pair"))
    show(section("System prompts", folded("Analyst", prompts.analyst), folded("Reviewer agent", prompts.reviewer)))


def reproduce(store: Store, run: Run) -> None:
    if not run.spec.recorded:
        show(section("Run it again", muted("The same settings, as a new run in this workspace.")))
        run_command(store, unused_name(store, run.name, "again"), run.dataset, run.spec)
    explained = "Runs the recorded turns through the tools, checks and policy. It calls no model and changes nothing."
    show(section("Replay", muted(explained)))
    key = f"replay-{run.name}"
    job: Job[Replay] | None = st.session_state.get(key)
    if st.button("Replay", icon=":material/replay:", disabled=not run.done) and not (job and job.is_alive()):
        job = st.session_state[key] = Job("The replay", partial(replay_run, store, run.name))
    if job and job.is_alive():
        watch(job)
    elif job:
        _report(job)


def _report(job: Job[Replay]) -> None:
    if (replay := job.outcome) is None:
        notice(job.failure, tone="red")
        return
    listed = replay.mismatches[:_MOST_MISMATCHES]
    more = f" The first {len(listed)} differences are listed." if len(listed) < len(replay.mismatches) else ""
    notice(paragraph(replay.answer, more), *map(paragraph, replay.notes), tone="red" if listed else "green")
    if listed:
        show(table(("Case", "Trial", "Why"), ((each.case_id, str(each.trial), each.reason) for each in listed)))
