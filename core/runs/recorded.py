"""A run as a recording: with nothing left in it that could load code, read a file or reach a server."""

import json
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from casebench.core.agents.conversation import FAILED
from casebench.core.agents.prompts import BUNDLED, Prompts, drilling_definitions
from casebench.core.domain.result import Result, Transcript
from casebench.core.domain.spec import RECORDED, RunSpec
from casebench.core.providers.protocol import AgentJob, Message, Reply, Request, Usage, estimated_tokens, total_usage
from casebench.data.wording import shortened
from casebench.evidence.drilling.driller import QUESTIONS
from casebench.evidence.tools import TOOLS
from casebench.evidence.tools.tool import Tool

LONGEST_ABOUT = 200


def recorded_spec(spec: RunSpec, about: str | None = None) -> RunSpec:
    """`about` takes the place of a model's or an agent's name, and never of the offline analyst's."""
    analyst = None if spec.by_offline_analyst else _one_line(about or _answering(spec, spec.model))
    named = analyst and spec.review_model and not about
    reviewer = _one_line(_answering(spec, spec.review_model)) if named else None
    return RunSpec.model_validate(
        spec.model_dump(exclude={"base_url", "api", "certificate", "audit_share"})
        | {
            "provider": RECORDED,
            "model": analyst,
            "review_model": reviewer if reviewer != analyst else None,
            "effort": spec.effort and _one_line(spec.effort),
            "prompt": spec.prompt if spec.prompt in BUNDLED else RECORDED,
            "charts": spec.charts if spec.base_url is None else "on" if spec.sees_images else "off",
        }
    )


def without_address(spec: RunSpec, result: Result, transcript: Transcript) -> tuple[Result, Transcript]:
    """A failure can quote the server, and the server its own address."""
    if spec.base_url is None:
        return result, transcript
    url, written = urlsplit(spec.base_url), json.dumps(json.loads(result.to_json()))

    def cleaned(text: str) -> str:
        return text.replace(str(spec.base_url), "[server]").replace(url.netloc, "[server]")

    def turn(message: Message) -> Message:
        if not isinstance(message, Reply):
            return message
        text = cleaned(message.text) if message.stop_reason == FAILED else message.text
        return replace(message, text=text, retried=tuple(map(cleaned, message.retried)))

    for failure in filter(None, (result.failure, result.review_failure)):
        said = failure.rstrip(".")
        written = written.replace(json.dumps(said)[1:-1], json.dumps(cleaned(said))[1:-1])
    return Result.from_json(written), Transcript(*(tuple(map(turn, each)) for each in vars(transcript).values()))


def without_measurements(
    spec: RunSpec, prompts: Prompts, result: Result, transcript: Transcript
) -> tuple[Result, Transcript]:
    """With no latency and no cost, and with tokens estimated from the text as the offline analyst's are."""
    definitions = f"\n\n{drilling_definitions()}" if result.drilled else ""
    questions = (each for each in QUESTIONS if result.drilled and (spec.sees_images or not each.images))
    tools = (*TOOLS, *questions) if spec.architecture == "tool-using" else ()
    analyst = _estimated("analyst", prompts.analyst + definitions, tools, transcript.analyst)
    reviewer = _estimated("reviewer", prompts.reviewer + definitions, (), transcript.reviewer)
    usage = total_usage([each.usage for each in (*analyst, *reviewer) if isinstance(each, Reply)])
    return replace(result, usage=usage, latency=None), Transcript(analyst, reviewer)


def _estimated(job: AgentJob, system: str, tools: tuple[Tool, ...], messages: Sequence[Message]) -> tuple[Message, ...]:
    def turn(place: int, message: Message) -> Message:
        if not isinstance(message, Reply):
            return message
        request = Request(job, system, tuple(messages[:place]), tools, {}, 0)
        return replace(message, usage=Usage(*estimated_tokens(request, message), estimated=True))

    return tuple(turn(*each) for each in enumerate(messages))


def _answering(spec: RunSpec, model: str | None) -> str:
    if spec.recorded:
        return str(model)
    where = {"provider": "on a server of its own"} if spec.base_url and not spec.own_agent else {}
    return spec.model_copy(update={"model": model, "base_url": None, **where}).producer


def _one_line(text: str) -> str:
    words = "".join(letter if letter.isprintable() else " " for letter in text[: 2 * LONGEST_ABOUT]).split()
    return shortened(" ".join(words), LONGEST_ABOUT) or "an unnamed agent"
