"""What shaped a run, and the two ways to have it again: its command, and a replay."""

import shlex
from dataclasses import asdict
from functools import partial

import streamlit as st

from casebench.core.domain.runs import Run
from casebench.core.render.command import run_arguments
from casebench.core.runs.replay import Replay, replay_run
from casebench.core.support.versions import readable_pin
from casebench.core.workflows.workspace import Store
from casebench.data import clock
from casebench.data.wording import plain
from casebench.pages.setup.launching import REVIEWERS
from casebench.pages.setup.transcript import folded
from casebench.pages.shell.jobs import Job, watch
from casebench.pages.shell.text import muted, notice, paragraph, section, show, table, tag

_MOST_MISMATCHES = 50


def manifest(run: Run) -> None:
    spec, pinned, prompts = run.spec, run.manifest, run.prompts
    settings = {
        "Started": clock.minute(run.created_at),
        "Provider": spec.provider,
        "Model": spec.model,
        "Server address": spec.base_url,
        "Prompt": f"{spec.prompt}, version {prompts.version}" if prompts.version else spec.prompt,
        "Architecture": plain(spec.architecture),
        "Reviewer agent": spec.review_model or REVIEWERS[spec.review_agent],
        "Cases": f"{run.cases:,} of {'the regression set of ' if spec.regression else ''}{run.dataset}",
        "Trials per case": str(spec.trials),
        "Tool calls per case": str(spec.tool_budget),
        "Evidence withheld": ", ".join(map(plain, spec.withheld)),
        "Simulated faults": f"{spec.faults:.0%}, seed {spec.fault_seed}" if spec.faults else None,
        "Confidence to confirm": f"{spec.anomaly_confidence:g}",
        "Confidence to dismiss": f"{spec.dismissal_confidence:g}",
    }
    pins = {"data": pinned.data, **asdict(pinned.pins)}
    changed = sorted({plain(pin).lower() for later in pinned.later_pins for pin in later.changed_from(pinned.pins)})
    show(
        tag(
            "div",
            section("Settings", table((), (row for row in settings.items() if row[1]))),
            section(
                "Versions and hashes",
                table(
                    (), ((plain(pin), tag("code", readable_pin(value))) for pin, value in pins.items()), css="hashes"
                ),
                muted(f"Cases were added after a change to: {', '.join(changed)}.") if changed else None,
            ),
            css="pair",
        )
    )
    show(section("System prompts", folded("Analyst", prompts.analyst), folded("Reviewer agent", prompts.reviewer)))


def reproduce(store: Store, run: Run) -> None:
    show(section("Run it again", muted("The same settings, as a new run in this workspace.")))
    arguments = run_arguments(f"{run.name}-again", run.dataset, run.spec)
    st.code(shlex.join(["casebench", *arguments, f"--workspace={store.folder}"]), language=None, wrap_lines=True)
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
