"""Casebench: review model-monitoring alerts, and measure the agents that triage them."""

from typing import TYPE_CHECKING

from casebench.data.errors import CasebenchError, InputError, RunStopped, WorkspaceError

if TYPE_CHECKING:
    from casebench.core.api import Workspace

__all__ = ["CasebenchError", "InputError", "RunStopped", "Workspace", "WorkspaceError"]


def __getattr__(name: str) -> "type[Workspace]":
    # Loaded on first use: every command imports this module, and `--help` should not wait for pandas.
    if name == "Workspace":
        from casebench.core.api import Workspace

        return Workspace
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
