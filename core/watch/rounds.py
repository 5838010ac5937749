"""One round of a watch: fetch, import, investigate, and tell whoever is needed."""

from dataclasses import dataclass
from typing import Any

from casebench.core.domain.incidents import Incident
from casebench.core.domain.spec import RunSpec
from casebench.core.render.exports import incident_table
from casebench.core.review.incidents import default_run, list_incidents
from casebench.core.runs.meter import prices_of
from casebench.core.store.datasets import find_dataset
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import Store
from casebench.core.support.formats import json_pages
from casebench.core.watch.fetching import Visit, fetch_all
from casebench.core.watch.file import WATCH_TERMS, Consent, Watch
from casebench.core.watch.messages import Writer
from casebench.core.watch.notifying import Delivery, deliver, write_messages
from casebench.core.watch.silence import open_silences
from casebench.core.workflows.standing import bring_up_to_date, standing_run
from casebench.data import clock
from casebench.data.errors import InputError, RunStopped
from casebench.data.terms import action, speaking


@dataclass(frozen=True)
class Round:
    """`stopped` says why new cases were not investigated. They then need attention as they are."""

    writer: Writer
    visits: list[Visit]
    new_cases: int
    stopped: str | None
    attention: list[Incident]
    deliveries: list[Delivery]

    @property
    def problems(self) -> list[str]:
        """Each names its entry of the watch file."""
        sources = [f"{v.watched.entry} ({v.state.label}): {v.state.error}" for v in self.visits if v.state.error]
        receivers = [
            f"[[notify]] entry {number} ({each.destination}): {each.error}"
            + (f" The outbox keeps {each.waiting:,} for the next round." if each.waiting else "")
            for number, each in enumerate(self.deliveries, 1)
            if each.error
        ]
        return [*sources, *filter(None, [self.stopped]), *receivers]


def watch_once(store: Store, watch: Watch) -> Round:
    """Rounds on one dataset wait for each other. Every step can be repeated after a crash."""
    name = watch.dataset
    with store.exclusive(f"watch of {name}"):
        before = find_dataset(store, name)
        if before and not before.grows:
            raise InputError(f'The dataset "{name}" takes no imports. Name another in the watch file.')
        standing_run(store, name)
        visits, world = fetch_all(store, watch)
        sources = open_silences(store, world, [visit.state for visit in visits])
        dataset = find_dataset(store, name)
        stopped = _investigate(store, watch) if dataset else None
        run = default_run(store, name)
        incidents = list_incidents(store, name, run) if dataset else []
        writer = Writer(name, dataset, run, run and get_run(store, run).producer, watch.link)
        write_messages(store, watch, writer, incidents, sources, world)
        deliveries = deliver(store, watch)
    new_cases = (dataset.cases if dataset else 0) - (before.cases if before else 0)
    return Round(writer, visits, new_cases, stopped, [each for each in incidents if each.needs_attention], deliveries)


def round_report(done: Round) -> dict[str, Any]:
    dataset, now = done.writer.dataset, clock.now()
    pages = json_pages(incident_table(dataset, done.attention)) if dataset else ()
    return {
        "dataset": done.writer.name,
        "new_cases": done.new_cases,
        "attention": [row for page in pages for row in page],
        "sources": [
            {
                "source": state.label,
                "health": state.health(now),
                "succeeded_at": state.succeeded_at and clock.to_iso(state.succeeded_at),
                "error": state.error,
            }
            for state in (visit.state for visit in done.visits)
        ],
        "sent": sum(each.sent for each in done.deliveries),
        "unsent": sum(each.waiting for each in done.deliveries),
        "problems": done.problems,
    }


@speaking(WATCH_TERMS)
def _investigate(store: Store, watch: Watch) -> str | None:
    run = standing_run(store, watch.dataset)
    try:
        allowed = _allowed(run.spec, watch.consent) if run and run.spec.live else {}
        bring_up_to_date(store, watch.dataset, hint="The next round continues", **allowed)
    except (InputError, RunStopped) as error:
        return f"New cases wait for the agent. {error}"
    return None


def _allowed(spec: RunSpec, consent: Consent | None) -> dict[str, Any]:
    """Consent names the model and its server, since a page can choose another while the watch runs."""
    if spec.own_agent:
        raise InputError(
            f"They go to {spec.producer}, whose cost cannot be capped, so it does not run unattended. Start it "
            f"yourself with {action('run')}, or choose another agent with {action('configure')}."
        )
    if consent is None or (consent.model, consent.base_url) != (spec.model, spec.base_url):
        server = f', base_url = "{spec.base_url}"' if spec.base_url else ""
        raise InputError(
            f"They go to {spec.producer}, and the watch file does not consent to that, so nothing was sent. To allow "
            f'it, put consent = {{ model = "{spec.model}"{server}, max_cost = DOLLARS }} at the top of the file.'
        )
    if None in prices_of(spec).values():
        raise InputError(
            f"There is no price for {spec.producer}, so max_cost cannot be kept, and nothing was sent. Give it one, "
            "0 if it is free, in the file that CASEBENCH_PRICES names."
        )
    return {"confirm": True, "max_cost": consent.max_cost}
