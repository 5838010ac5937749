"""Whether a server's count of the prompt shows that it dropped part of it, as Ollama does without an error."""

from casebench.core.providers.protocol import Reply, Request, Usage, characters, message_text

_LONGEST_TOKEN = 6
"""Characters. English averages about four and evidence under three, in any vocabulary."""
_SMALLEST_CONTEXT = 2048
"""A count far below any default context is no limit that was reached. Some servers count only what was not cached."""
_MARGIN = 16


def was_dropped(request: Request, used: Usage, *, likely: bool) -> bool:
    """Unless that is `likely` of the server, only a count that stops at a customary context size shows it."""
    read = used.input_tokens
    if used.estimated or read < _SMALLEST_CONTEXT - _MARGIN or read >= _fewest_tokens(request, read):
        return False
    at_a_limit = any(abs(read - (_SMALLEST_CONTEXT << power)) <= _MARGIN for power in range(4))
    return at_a_limit or (likely and not used.cached_tokens)


def _fewest_tokens(request: Request, read: int) -> float:
    """A conversation only grows, so the server's count of the turn before is a floor too."""
    fewest = characters(request) / _LONGEST_TOKEN
    before = request.messages[-2] if len(request.messages) > 1 else None
    if isinstance(before, Reply) and not (
        before.retried or before.usage.estimated or before.usage.input_tokens == read
    ):
        return max(fewest, before.usage.input_tokens + len(message_text(request.messages[-1])) / _LONGEST_TOKEN)
    return fewest
