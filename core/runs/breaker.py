"""Telling an error that will fail every case from one that concerns a few."""

from dataclasses import dataclass

from casebench.core.providers.protocol import ProviderFailure
from casebench.data.errors import RunStopped
from casebench.data.wording import counted

_REFUSALS, _FAILURES = 3, 8
"""Cases in a row. What outlasted its retries may still pass, so it takes more of those than of outright refusals."""


@dataclass
class Breaker:
    """It hears how each case ended. The counts are of those since the last one that the server answered."""

    answered: bool = False
    failures: int = 0
    refusals: int = 0
    last: str = ""

    def hear(self, failure: ProviderFailure | None) -> None:
        if failure is None:
            self.answered, self.failures, self.refusals = True, 0, 0
            return
        self.failures += 1
        self.refusals += not failure.retried
        self.last = str(failure)

    @property
    def tripped(self) -> bool:
        return self.refusals >= _REFUSALS or self.failures >= _FAILURES

    @property
    def only_refused(self) -> bool:
        return not self.answered and self.refusals == self.failures > 0

    def stopped(self) -> RunStopped:
        return RunStopped(f"Stopped after {counted(self.failures, 'failed case')} in a row. {self.last}")
