"""Undoing a dataset's latest import, as the front ends call it and put it into words."""

from casebench.core.domain.datasets import Undoing
from casebench.core.store.undoing import foresee_undo, undo_import, undoable
from casebench.data import clock
from casebench.data.wording import counted

__all__ = ["foresee_undo", "undo_import", "undo_words", "undoable"]


def undo_words(undoing: Undoing, *, done: bool) -> str:
    """What undoing does, or has done."""
    which = f"the {'first ' * undoing.removes_dataset}import of {clock.readable(undoing.imported_at)} UTC"
    gone = [counted(undoing.removed_cases, "case"), counted(undoing.removed_results, "result")]
    what = f'the dataset "{undoing.dataset}"' if undoing.removes_dataset else f'what it brought to "{undoing.dataset}"'
    text = f"Undoing {which} {'removed' if done else 'removes'} {what}, with {' and '.join(gone)}."
    if undoing.restored_cases:
        text += f" The earlier evidence of {counted(undoing.restored_cases, 'case')} {'is' if done else 'comes'} back."
    if undoing.paid_results:
        text += f" A live agent gave {undoing.paid_results:,} of the results, which may have been paid for."
    return text
