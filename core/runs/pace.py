"""How many cases a local server is given at once."""

from dataclasses import dataclass

LOCAL_START = 2
_PROMPT_SHARE = 0.25
"""Of the time allowed. A server that answers one request at a time keeps the rest waiting, and their clocks run."""


@dataclass
class Throttle:
    """It starts low, grows while answers come promptly, and halves when one does not come."""

    timeout: float
    most: int
    at_once: int = LOCAL_START

    def answered(self, seconds: float) -> None:
        if seconds < _PROMPT_SHARE * self.timeout:
            self.at_once = min(self.at_once + 1, self.most)

    def unanswered(self) -> None:
        self.at_once = max(self.at_once // 2, 1)
