"""How many cases a local server is given at once."""

from dataclasses import dataclass

LOCAL_START = 2
_PROMPT_SHARE = 0.25
"""Of the time allowed. A server that answers one request at a time keeps the rest waiting, and their clocks run."""
_MARGIN = 4
"""A quick answer shows how many could wait in a row, if later ones took this many times as long."""


@dataclass
class Throttle:
    """It starts low, grows while answers come promptly, and halves when one does not come."""

    timeout: float
    most: int
    at_once: int = LOCAL_START

    def answered(self, seconds: float) -> None:
        if (in_a_row := _PROMPT_SHARE * self.timeout / max(seconds, 1e-6)) > 1:
            self.at_once = min(max(self.at_once + 1, int(in_a_row / _MARGIN)), self.most)

    def unanswered(self) -> None:
        self.at_once = max(self.at_once // 2, 1)
