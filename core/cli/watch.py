"""`watch`."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from casebench.core.cli.options import JsonOption, WorkspaceOption, open_workspace
from casebench.core.cli.terminal import said_as_json, say, tell
from casebench.data import clock
from casebench.data.errors import WorkspaceError
from casebench.data.wording import counted

if TYPE_CHECKING:
    from casebench.core.watch.rounds import Round


def watch_command(
    file: Annotated[Path, Argument(metavar="FILE", help="TOML: the dataset, its sources, and whom to notify.")],
    once: Annotated[bool, Option("--once", help="Do one round, whatever the file's `every` says.")] = False,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Fetch new data from files, SQL and Prometheus, triage it, and send notifications.

    With `every` in the file it goes on until it is stopped. A single round exits 1 if a source, the agent or a
    receiver failed; the rest of the round is still done.
    """
    from casebench.core.support.parallel import stop_on_signals
    from casebench.core.watch.file import read_watch
    from casebench.core.watch.rounds import watch_once

    watch = read_watch(file)
    if once or watch.every is None:
        raise Exit(int(not _report(watch_once(open_workspace(workspace), watch), as_json)))
    with stop_on_signals() as stop:
        while not stop.is_set():
            due = time.monotonic() + watch.every / clock.SECOND
            try:
                _report(watch_once(open_workspace(workspace), watch), as_json)
            except WorkspaceError as error:  # Such as a full disk, which may pass.
                tell(f"Error: {error}")
            sys.stdout.flush()
            stop.wait(due - time.monotonic())


def _report(done: "Round", as_json: bool) -> bool:
    """Whether all went well."""
    from casebench.core.render.incidents import attention_sentence
    from casebench.core.render.sources import source_sentence
    from casebench.core.watch.rounds import round_report

    for visit in done.visits:
        tell(*(f"Warning: {visit.state.label}: {warning}" for warning in visit.warnings))
        if visit.state.health(visit.state.tried_at) == "silent":
            tell(f"Warning: {visit.state.label}: {source_sentence(visit.state, visit.state.tried_at)}")
    tell(*(f"Error: {problem}" for problem in done.problems))
    if not (as_json and said_as_json(round_report(done), as_json)):
        news = f"New data from {sum(visit.news for visit in done.visits)} of {counted(len(done.visits), 'source')}"
        sent = f" Sent {counted(sum(each.sent for each in done.deliveries), 'message')}." if done.deliveries else ""
        cases = counted(done.new_cases, "new case")
        say(f"{clock.minute(clock.now())}: {news}, and {cases}. {attention_sentence(done.attention)}{sent}")
    return not done.problems
