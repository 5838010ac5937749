"""A Prometheus range query, asked in pieces that stay within the server's limit on points."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, Self
from urllib.parse import urlsplit

from pydantic import model_validator

from casebench.data import clock
from casebench.data.errors import InputError
from casebench.data.hashing import canonical
from casebench.data.sources.live.secrets import Variable, secret, values_of
from casebench.data.sources.live.source import FetchContext, Fetched, LiveSource, Text, TimeLength
from casebench.data.sources.records import Upload
from casebench.data.sources.services import prometheus_keys

_MOST_POINTS = 10_000
"""In one request. Prometheus refuses more than 11,000 for a series."""
_FEWEST_STEPS = 12
"""Of overlap. A counter is told from a gauge by its values, and its first sample has no rate."""
_ON_THIS_MACHINE = ("127.0.0.1", "localhost", "::1")


class PrometheusSource(LiveSource):
    query: Text
    prometheus: Text | None = None
    prometheus_env: Variable | None = None
    token_env: Variable | None = None
    metric: Text | None = None
    step: TimeLength = 5 * clock.MINUTE
    history: TimeLength = 30 * clock.DAY
    overlap: TimeLength = clock.HOUR

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if (self.prometheus is None) == (self.prometheus_env is None):
            raise ValueError('give the address either as prometheus = "http://HOST:9090" or with prometheus_env')
        if self.prometheus and ("@" in self.prometheus or "?" in self.prometheus):
            raise ValueError("an address with a password or a query belongs in a variable; name it in prometheus_env")
        if self.prometheus and not self.prometheus.startswith(("http://", "https://")):
            raise ValueError("prometheus begins with http:// or https://")
        return self

    @property
    def question(self) -> tuple[str, ...]:
        return self.prometheus or self.prometheus_env or "", self.query

    @property
    def description(self) -> str:
        return f"Prometheus: {self.query}"

    def addresses(self) -> list[str]:
        return [self.prometheus or "", *values_of(self.prometheus_env, self.token_env)]

    def fetch(self, context: FetchContext) -> Fetched:
        """Times are multiples of the step, so that overlapping answers hold the same ones."""
        end = clock.now()
        overlap = max(self.overlap, _FEWEST_STEPS * self.step)
        start = end - self.history if context.newest is None else min(context.newest, end) - overlap
        samples: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
        warnings: dict[str, None] = {}
        for answer in self._answers(start // self.step, end // self.step):
            warnings |= dict.fromkeys(answer.get("warnings", ()))
            for result in answer["data"]["result"]:
                for kind in result.keys() - {"metric"}:
                    samples[canonical(result["metric"])][kind] += result[kind]
        names = self._names([*samples], context.memory.get("names", {}))
        results = [{"metric": names[labels], **given} for labels, given in samples.items() if _has_news(labels, given)]
        if not results:
            return Fetched(memory=context.memory)
        whole = {"status": "success", "warnings": [*warnings], "data": {"resultType": "matrix", "result": results}}
        return Fetched([self.read_answer(Upload("the answer", json.dumps(whole).encode()), context)], {"names": names})

    def _names(self, answered: list[str], known: Mapping[str, dict[str, str]]) -> dict[str, dict[str, str]]:
        """Which labels tell series apart depends on what else is in an answer, so a series keeps its first name."""
        labelled = list(dict.fromkeys([*known, *answered]))
        keys, _ = prometheus_keys([json.loads(labels) for labels in labelled])
        fresh = {
            labels: {"model": model, "__name__": self.metric or metric or self.query, "segment": segment}
            for labels, (model, metric, segment) in zip(labelled, keys, strict=True)
        }
        return fresh | dict(known)

    def _answers(self, first: int, last: int) -> Iterator[dict[str, Any]]:
        import httpx2

        address = (self.prometheus or secret(str(self.prometheus_env))).rstrip("/")
        headers = {"Authorization": f"Bearer {secret(self.token_env)}"} if self.token_env else {}
        step, seconds = self.step // clock.SECOND, self.timeout / clock.SECOND
        try:
            proxied = urlsplit(address).hostname not in _ON_THIS_MACHINE
            with httpx2.Client(headers=headers, timeout=seconds, trust_env=proxied) as client:
                for start in range(first, last + 1, _MOST_POINTS):
                    span = {"start": start * step, "end": min(start + _MOST_POINTS - 1, last) * step, "step": step}
                    response = client.get(f"{address}/api/v1/query_range", params={"query": self.query, **span})
                    yield _understood(response.status_code, response.content)
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise InputError(f"Cannot reach Prometheus: {cause}. Check its address, and that it is up.") from None


def _has_news(labels: str, given: Mapping[str, list[Any]]) -> bool:
    """One sample of a counter has no rate yet, and values that are all NaN make no series."""
    needed = 2 if json.loads(labels).get("__name__", "").endswith("_total") else 1
    return "histograms" in given or sum(value != "NaN" for _, value in given["values"]) >= needed


def _understood(status: int, content: bytes) -> dict[str, Any]:
    try:
        answer = json.loads(content)
    except ValueError:
        answer = None
    match answer:
        case {"status": "success", "data": {"result": list()}}:
            return dict(answer)
        case {"status": "error", "error": problem}:
            raise InputError(f"Prometheus refused the query: {problem}.")
    remedy = "Check token_env, or the password in the address" if status in (401, 403) else "Check its address"
    raise InputError(f"The server answered with HTTP {status}, and not as Prometheus does. {remedy}.")
