"""The traces of a stored run."""

from casebench.core.domain.runs import Run
from casebench.core.scoring.traces import Trace, Traces, origins, parsed, trace
from casebench.core.store.results import iter_result_texts
from casebench.core.store.workspace import Store


def read_traces(store: Store, run: Run) -> Traces:
    """Only one page of results and evidence is in memory at a time."""
    traces: dict[tuple[str, int], Trace] = {}
    alike: dict[Trace, Trace] = {}
    for case_id, trial, result, evidence in iter_result_texts(store, run):
        one = trace(result, origins(parsed(evidence)))
        traces[case_id, trial] = alike.setdefault(one, one)
    return traces
