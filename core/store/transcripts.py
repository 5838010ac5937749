"""Finding a run's results by what was said in them."""

import json
import zlib

from casebench.core.store.cache import cached
from casebench.core.store.run_totals import FAILED
from casebench.core.store.workspace import Store

_PAGE = 500


@cached(4)
def find_transcripts(store: Store, run: str, text: str, failed_only: bool) -> list[tuple[str, int]]:
    """Each case and trial whose transcript has all the words of `text`, in any letter case."""
    chosen = f"FROM results WHERE run = ? AND ({FAILED if failed_only else 'true'}) ORDER BY position, trial"
    if not text.split():
        return [(case_id, trial) for case_id, trial in store.work.rows(f"SELECT case_id, trial {chosen}", run)]
    # A word is stored escaped once in a message, and twice within a message's own JSON.
    spellings = [(once := _escaped(word), _escaped(once)) for word in text.casefold().split()]
    found = []
    with store.work.read() as cursor:
        cursor.execute(f"SELECT case_id, trial, transcript {chosen}", [run])
        while rows := cursor.fetchmany(_PAGE):
            for case_id, trial, packed in rows:
                said = zlib.decompress(packed).decode().casefold()
                if all(once in said or twice in said for once, twice in spellings):
                    found.append((case_id, trial))
    return found


def _escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]
