"""Override rates, and agreement between reviewers and with the agent."""

from collections.abc import Mapping, Sequence

from casebench.core.domain.record import Opinion
from casebench.core.render.words import DISPOSITION_WORDS, percent
from casebench.core.review.consensus import (
    Overrides,
    Pair,
    overrides_by_disposition,
    overrides_by_reviewer,
    rater_pairs,
)
from casebench.core.scoring.intervals import Estimate
from casebench.pages.shell.text import Content, Html, badge, muted, section, show, table, tag


def consensus(opinions: Sequence[Opinion]) -> None:
    if not opinions:
        show(muted("Override rates and agreement appear here once a case has been decided."))
        return
    routes = {DISPOSITION_WORDS.get(name, name): rates for name, rates in overrides_by_disposition(opinions).items()}
    tables = (
        _overrides("Case, by its last decision", routes),
        _overrides("Reviewer", overrides_by_reviewer(opinions)),
    )
    pairs = rater_pairs(opinions)
    alone = all(pair.second is None for pair in pairs)
    show(
        section(
            "How often people overrule the agent",
            tag("div", *tables, css="pair"),
            _remark(
                "Overruled means the opposite verdict, among cases where both gave one. People choose which cases to "
                "open, so these are not the agent's error rates. In brackets are 95% intervals."
            ),
        ),
        section(
            "Agreement on whether a case is an anomaly",
            table(["Between", "Cases", "Agree", "Cohen's κ"], map(_pair, pairs)) if pairs else None,
            _remark(
                "No two reviewers have given a verdict on the same case yet. " if alone else None,
                "κ is 1 for full agreement and 0 for what chance would give. Only blind verdicts are independent of "
                "the agent's. Decisions made after revealing the answer are left out.",
            ),
        ),
    )


def _overrides(title: str, rates: Mapping[str, Overrides]) -> Html:
    rows = (
        [name, f"{own.corrected.n:,}", _share(own.overruled, of=own.corrected.n), _share(own.corrected)]
        for name, own in rates.items()
    )
    return table([title, "Decided", "Overruled", "Rejected or revised"], rows)


def _pair(pair: Pair) -> list[Content]:
    who = tag("span", f"{pair.first} and {pair.second or 'the agent'} ", badge("Blind", "blue") if pair.blind else None)
    kappa = pair.agreement.kappa
    shown = tag("span", "Not defined: only one verdict was given", css="muted")
    if kappa.value is not None:
        value, low, high = (f"{each:z.2f}".replace("-", "−") for each in (kappa.value, kappa.low, kappa.high))
        shown = _ranged(value, f"{low} to {high}")
    return [who, f"{kappa.n:,}", _share(pair.agreement.percent), shown]


def _share(estimate: Estimate, of: int | None = None) -> Content:
    """It names its own number of cases when that is not `of`."""
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return "–"
    value = percent(estimate.value) + ("" if of in (None, estimate.n) else f" of {estimate.n:,}")
    return _ranged(value, f"{estimate.low * 100:.0f}–{estimate.high:.0%}")


def _ranged(value: str, interval: str) -> Html:
    return tag("span", tag("strong", value), " ", tag("span", f"({interval})", css="muted small line"))


def _remark(*text: Content) -> Html:
    return tag("p", *text, css="muted small remark")
