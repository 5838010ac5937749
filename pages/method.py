"""Method: how it works, and what it does not show. Every list and number comes from the code that uses it."""

from collections.abc import Iterable

from casebench.core.checks.escalation import TRIGGER_WORDS, TRIGGERS, Policy
from casebench.core.checks.suite import CHECKS
from casebench.core.render import words
from casebench.data.mechanisms import ANOMALIES, BENIGN, MEANINGS, MECHANISMS, Mechanism
from casebench.evidence.kinds import KINDS
from casebench.evidence.tools import TOOLS
from casebench.evidence.tools.executor import DEFAULT_BUDGET
from casebench.pages.shell.text import Html, Tone, bullets, headline, muted, paragraph, section, show, tag

_ACTORS: dict[str, Tone] = {"Code": "grey", "Agent": "blue", "Person": "amber"}
_LIMITS = {
    "That a finding is true.": "The checks establish that it is well formed and quotes its evidence correctly. The "
    "check on causes looks only at wording.",
    "What a language model would do.": "The offline analyst is statistics. Prompt wording has no effect on it, and "
    "its results say nothing about any model. Each page names what produced its findings.",
    "How it does on your data.": "Synthetic cases hold only the mechanisms listed here. Import your own known "
    "incidents to score it on yours.",
    "What never became a case.": "An incident that neither your alerts nor the detector raised is not reviewed.",
    "Why a metric moved.": "A release note that fits in time, scope and size is an explanation, not proof of a cause.",
    "That reviewers are right.": "They can agree and be wrong, and seeing the agent's verdict can sway them.",
    "That nobody rewrote the record.": "The hashes show a changed entry. A record that was cut short or rewritten "
    "whole shows only against a head hash that you kept elsewhere.",
}


def main() -> None:
    headline(
        "An agent judges, code checks, and a person decides what is in doubt.",
        "A case is one question: is this series anomalous at this moment? It sees nothing from after that moment.",
    )
    show(_diagram())
    limits = (paragraph(tag("strong", claim), " ", why) for claim, why in _LIMITS.items())
    show(section("What it does not show", tag("div", *limits, css="limits")))
    undecided = [each for each in MECHANISMS if each not in ANOMALIES + BENIGN]
    real = section("An anomaly is a real change that the owner should hear of", _meanings(ANOMALIES))
    benign = section("An explained movement is not one", _meanings(BENIGN), muted("Neither:"), _meanings(undecided))
    show(tag("div", real, benign, css="pair"))


def _diagram() -> Html:
    policy = Policy()
    steps = [
        _step(
            "Code",
            "Measure",
            f"{len(KINDS)} kinds of evidence, from observations, release notes and decisions, and never from labels.",
            (kind.title for kind in KINDS.values()),
        ),
        _step(
            "Agent",
            "Investigate",
            "An analyst writes a finding that cites its evidence.",
            [
                "Single-shot: it gets all the evidence at once",
                f"Tool-using: it fetches what it wants from {len(TOOLS)} tools, by default in {DEFAULT_BUDGET} calls",
                "A reviewer agent then audits the finding, and cannot change it",
            ],
        ),
        _step("Code", "Check", f"{len(CHECKS)} checks, with no model.", (check.label for check in CHECKS)),
        _step(
            "Code",
            "Route",
            f"Any of {len(TRIGGERS)} triggers sends the case to a person.",
            (TRIGGER_WORDS[trigger] for trigger in TRIGGERS),
        ),
        _step(
            "Person",
            "Decide",
            "Approve, reject, revise or mark as uncertain.",
            [
                "The decision keeps a copy of the finding and evidence",
                "It goes on an append-only, hash-chained record",
                "A case that closed itself can be overruled",
            ],
        ),
    ]
    closing = paragraph(
        tag("strong", "With no trigger, the case closes itself:"),
        " auto-confirmed for its owner, or auto-dismissed. By default that takes a stated confidence of "
        f"{policy.anomaly_confidence:.0%} for an anomaly and {policy.dismissal_confidence:.0%} for a dismissal. "
        "No error ever dismisses a case.",
    )
    truth = paragraph(
        tag("strong", "Truth and labels stay outside this path."),
        " No agent can reach them. They are used afterwards, to score the findings.",
    )
    below = tag("div", tag("div", truth, css="aside"), tag("div", closing, css="aside branch"), css="asides")
    return tag("div", tag("div", *steps, css="flow", role="list"), below)


def _step(actor: str, title: str, summary: str, parts: Iterable[str]) -> Html:
    detail = tag("div", paragraph(summary), tag("div", bullets(parts), css="muted"), css="small")
    return tag(
        "div", tag("div", actor, css="actor"), tag("h2", title), detail, css=f"step {_ACTORS[actor]}", role="listitem"
    )


def _meanings(mechanisms: Iterable[Mechanism]) -> Html:
    return bullets(
        tag("span", tag("strong", words.mechanism_words(each)), f": {MEANINGS[each]}") for each in mechanisms
    )


if __name__ == "__main__":
    main()
