"""What the pages may know of a watch. They can change nothing of it."""

from casebench.core.store.watching import destination_states, source_states, unsent

__all__ = ["destination_states", "source_states", "unsent"]
