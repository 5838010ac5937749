"""Casebench: review model-monitoring alerts, and measure the agents that triage them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from casebench.data.errors import CasebenchError, InputError, RunStopped, WorkspaceError

if TYPE_CHECKING:
    from casebench.core.api import Workspace
    from casebench.core.providers.protocol import Image, Prompt, Provider, Reply, Request, ToolCall, ToolResult, Usage

__all__ = [
    "CasebenchError",
    "Image",
    "InputError",
    "Prompt",
    "Provider",
    "Reply",
    "Request",
    "RunStopped",
    "ToolCall",
    "ToolResult",
    "Usage",
    "Workspace",
    "WorkspaceError",
]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # Loaded on first use: every command imports this module, and `--help` should not wait for pandas.
        if name in __all__:
            module = "casebench.core.api" if name == "Workspace" else "casebench.core.providers.protocol"
            return getattr(import_module(module), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
