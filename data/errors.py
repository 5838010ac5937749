"""Errors that a user can act on. Their text names the place, the cause and the remedy."""


class CasebenchError(Exception):
    """Base of every error that is shown as a message, never as a traceback."""

    exit_code = 2


class InputError(CasebenchError):
    """A file, name or option that cannot be used. Nothing was stored."""


class WorkspaceError(CasebenchError):
    """The workspace cannot be opened or written."""


class RunStopped(CasebenchError):
    """A run ended before every case had a result. What it finished is stored."""

    exit_code = 3
