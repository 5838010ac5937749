"""How a live source is doing, in words."""

from casebench.core.domain.watching import SourceHealth, SourceState
from casebench.data import clock
from casebench.data.wording import counted

HEALTH_WORDS: dict[SourceHealth, str] = {
    "working": "Working",
    "failing": "Failing",
    "silent": "Silent",
    "not_asked": "Not being asked",
}


def source_sentence(state: SourceState, now: int) -> str:
    succeeded = f"It last succeeded at {clock.minute(state.succeeded_at)}." if state.succeeded_at else ""
    match state.health(now):
        case "not_asked":
            return f"The watch has not run since {clock.minute(state.tried_at)}. Start it again."
        case "failing":
            running = (
                f"It has failed {counted(state.failures, 'time')} running." if state.failures > 1 else "It failed."
            )
            return f"{running} {succeeded or 'It has never succeeded.'} {state.error}"
        case "silent":
            quiet = clock.lasting(state.tried_at - state.news_at)
            return f"It answers, but has given nothing new for {quiet}, since {clock.minute(state.news_at)}."
    return succeeded
