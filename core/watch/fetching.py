"""Asking each source for what is new, and importing it. One that fails or hangs holds up no other."""

import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

from casebench.core.domain.watching import SourceState
from casebench.core.store.datasets import find_dataset
from casebench.core.store.series import load_world
from casebench.core.store.watching import save_sources, source_states
from casebench.core.store.workspace import Store
from casebench.core.watch.file import WATCH_TERMS, Watch, WatchedSource
from casebench.core.watch.silence import quiet_time
from casebench.core.workflows.datasets import import_reading
from casebench.data import clock
from casebench.data.changes import Changes
from casebench.data.errors import CasebenchError, InputError, RunStopped
from casebench.data.hashing import fingerprint
from casebench.data.series import World
from casebench.data.sources import Reading, merge_world
from casebench.data.sources.continuing import WhichModel, ask_if_contradicted, continued, undated
from casebench.data.sources.live.joining import joined, sharing_models
from casebench.data.sources.live.secrets import without_secrets
from casebench.data.sources.live.source import FetchContext, Fetched
from casebench.data.sources.merge import renamed
from casebench.data.terms import action, option, speaking
from casebench.data.wording import inert, listed, shortened

_LONGEST_ERROR = 600


@dataclass
class Visit:
    """One source in one round. `state` is as it was before, until the round has ended."""

    watched: WatchedSource
    state: SourceState
    fetched: Fetched | None = None
    """None if it failed, or if its data could not be imported."""
    reading: Reading | None = None
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    news: bool = False


def fetch_all(store: Store, watch: Watch) -> tuple[list[Visit], World]:
    """With the dataset afterwards. A source's memory is stored after its data, so a crash only repeats a fetch."""
    name, began = watch.dataset, clock.now()
    world, stored = load_world(store, name, name, cubes=True), find_dataset(store, name)
    states = {state.source: state for state in source_states(store).get(name, ())}
    visits = [Visit(each, _state_of(each, states, began)) for each in watch.sources]
    usual = (stored.dimensions, stored.apart) if stored else ([], [])
    asked = [
        _ask(visit.watched, FetchContext(name, watch.folder, visit.state.memory, _newest(world, visit.state), *usual))
        for visit in visits
    ]
    started = time.monotonic()
    for visit, answer in zip(visits, asked, strict=True):
        _collect(visit, answer, started, world, stored.remembered.models if stored else {})
    readings = {place: visit.reading for place, visit in enumerate(visits) if visit.reading and visit.news}
    for group in sharing_models(readings):
        _import(store, name, [visits[place] for place in group])
    world = load_world(store, name, name) if readings else world
    for visit in visits:
        visit.state = _after(visit, watch, world, began)
    save_sources(store, name, [visit.state for visit in visits])
    return visits, world


def _state_of(watched: WatchedSource, states: Mapping[str, SourceState], now: int) -> SourceState:
    question = fingerprint([watched.source.question, repr(watched.source.reading)])
    state = states.get(watched.key) or SourceState(watched.key, watched.label, question, now, now, 0)
    if state.question != question:
        state = replace(state, question=question, series=(), memory={})
    return replace(state, label=watched.label)


def _newest(world: World, state: SourceState) -> int | None:
    return max((int(world.by_key[key].times[-1]) for key in state.series if key in world.by_key), default=None)


def _ask(watched: WatchedSource, context: FetchContext) -> Future[Fetched]:
    """On a thread that can be left behind, since not every database driver can be told to give up."""
    answer: Future[Fetched] = Future()

    @speaking(WATCH_TERMS)
    def work() -> None:
        try:
            answer.set_result(watched.source.fetch(context))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return answer


def _collect(visit: Visit, answer: Future[Fetched], started: float, world: World, models: Mapping[str, str]) -> None:
    patience = visit.watched.source.timeout
    try:
        fetched = answer.result(max(0.0, started + patience / clock.SECOND - time.monotonic()))
        readings, doubts = _continued(world, fetched.readings, models)
        if doubts:
            # With its old memory the source gives the file again, until somebody has said which model it is.
            fetched = replace(fetched, memory=visit.state.memory, problems=[*fetched.problems, *doubts])
        if readings:
            visit.reading = joined(world.name, readings)
            merged, _ = merge_world(world.name, world if world.series else None, visit.reading)
            visit.news = bool(Changes(world, merged).values)
    except TimeoutError:
        visit.problems = [f"It gave no answer in {clock.lasting(patience)}. If it needs longer, raise its timeout."]
    except Exception as error:
        cause = str(error) if isinstance(error, CasebenchError) else f"{type(error).__name__}: {error}"
        visit.problems = [cause.replace("DataFrame", "The answer", 1)]
    else:
        visit.fetched, visit.problems = fetched, list(fetched.problems)


def _continued(world: World, readings: Sequence[Reading], models: Mapping[str, str]) -> tuple[list[Reading], list[str]]:
    """Each file under the model that it continues, which an earlier file of the round may have begun.

    `models` are those that the dataset remembers by a file's name. A file in doubt is left out, and holds up no other.
    """
    placed, doubts = list[Reading](), []
    for reading in readings:
        named = {stem: models[undated(stem)] for stem in reading.stems if undated(stem) in models}
        try:
            reading = renamed(reading, named) if named else reading
            ask_if_contradicted(world, reading, named)
            placed.append(continued(world, reading))
        except WhichModel as asked:
            options = f"{option('dataset', world.name)} and {option('monitored', 'NAME')}"
            remedy = f"import it once with {action('import')}, giving {options}"
            doubts.append(f"{asked.doubt}, so it was left out. To say which model it is, {remedy}.")
        else:
            if reading.stems:
                world, _ = merge_world(world.name, world if world.series else None, placed[-1])
    return placed, doubts


@speaking(WATCH_TERMS)
def _import(store: Store, dataset: str, visits: Sequence[Visit]) -> None:
    try:
        imported = import_reading(store, dataset, joined(dataset, [each.reading for each in visits if each.reading]))
    except (InputError, RunStopped) as error:
        for visit in visits:
            if len(visits) > 1:
                _import(store, dataset, [visit])
            else:
                visit.fetched, visit.news, visit.problems = None, False, [*visit.problems, str(error)]
    else:
        warnings = [note.text for note in imported.notes if note.level == "warning"]
        addresses = [address for visit in visits for address in visit.watched.source.addresses()]
        visits[0].warnings = [without_secrets(text, addresses) for text in warnings]


def _after(visit: Visit, watch: Watch, world: World, now: int) -> SourceState:
    state, source = visit.state, visit.watched.source
    if visit.fetched:
        given = (one.key for one in visit.reading.series) if visit.reading else ()
        state = replace(state, memory=dict(visit.fetched.memory), series=tuple(sorted({*state.series, *given})))
    if visit.news:
        state = replace(state, news_at=now, case_ids=())
    if visit.problems:
        error = without_secrets(listed(visit.problems, most=3), source.addresses())
        state = replace(state, failures=state.failures + 1, error=shortened(inert(error), _LONGEST_ERROR))
    else:
        state = replace(state, failures=0, error=None, succeeded_at=now)
    quiet = source.silent_after or quiet_time(world, state.series, watch.every)
    return replace(state, tried_at=now, every=watch.every, quiet_for=quiet)
