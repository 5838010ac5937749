"""Recorded turns in a model's place."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from casebench.core.providers.protocol import AgentJob, Message, ProviderFailure, Reply, Request


@dataclass
class Recording:
    """Set `conversations` to those of one case before it is processed. A failed turn is a recorded turn too."""

    conversations: Mapping[AgentJob, Sequence[Message]] = field(default_factory=dict)

    def complete(self, request: Request) -> Reply:
        recorded, turn = self.conversations.get(request.job, ()), len(request.messages)
        if turn < len(recorded) and isinstance(reply := recorded[turn], Reply):
            return reply
        raise ProviderFailure("The transcript has no reply for this turn.")
