"""Asking before live calls, and saying afterwards what they used."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Option

from casebench.core.cli.terminal import tell
from casebench.data.errors import InputError

if TYPE_CHECKING:
    from casebench.core.domain.runs import Spend
    from casebench.core.runs.estimate import Forecast

YesOption = Annotated[bool, Option("--yes", help="Make live calls without asking first.")]


def get_consent(estimate: "Forecast", max_cost: float | None, yes: bool) -> None:
    """Returns only if the calls may be made."""
    if not estimate.cases:
        return
    tell(*estimate.lines)
    tell("There is no cap on the cost." if max_cost is None else f"The cap is ${max_cost:g}.")
    if max_cost is not None and estimate.cost is not None and estimate.cost > max_cost:
        tell("That is below the estimate, so expect a stop before the end.")
    if yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise InputError("There is no terminal to ask on, so nothing was sent or stored. Add --yes to go ahead.")
    print("Send it? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise InputError("You did not agree, so nothing was sent or stored.")


def report_spend(spend: "Spend") -> None:
    from casebench.core.render.words import spend_lines

    if spend.input_tokens or spend.output_tokens or spend.cost or spend.unanswered:
        tell(*spend_lines(spend))
