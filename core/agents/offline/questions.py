"""The questions that the offline analyst asks next, each prompted by the answers so far."""

from collections.abc import Iterator
from typing import Any

from casebench.core.agents.offline import leads
from casebench.core.agents.offline.facts import Facts
from casebench.core.agents.offline.leads import Lead

Asking = tuple[str, dict[str, Any]]
_FOLLOWED_LEADS, _FOLLOWED_MOVERS = 3, 2


def next_questions(facts: Facts) -> list[Asking]:
    """The search first. Then for each slice its notes, what else moved in it, and the notes on that. Once every slice
    is explained, the search again without them."""
    if not any(facts[each]["dimensions"] for each in facts.asked("contents")):
        return []
    found = leads.worth_naming(facts)[:_FOLLOWED_LEADS] if leads.pattern(facts) == "slices" else []
    open_leads = [lead for lead in found if not leads.cover(facts, lead)]
    wanted: list[Asking] = [("locate", {"testing": ["segment_failure", "mix_shift"]})]
    wanted += [
        step for lead in open_leads for step in [each for each in _steps(facts, lead) if _is_new(facts, each)][:1]
    ]
    if found and not open_leads and len(leads.searches(facts)) == 1:
        without = [dict(lead.where) for lead in found]
        wanted.append(("locate", {"testing": ["segment_failure"], "without": without, "since": found[0].since}))
    return [each for each in wanted if _is_new(facts, each)][: max(facts.questions - len(facts.put), 0)]


def _steps(facts: Facts, lead: Lead) -> Iterator[Asking]:
    if facts[facts.asked("contents")[0]]["notes_on_file"]:
        yield "search_notes", {"testing": ["planned_change"], "words": " ".join(lead.where.values())[:200]}
    if facts[facts.asked("contents")[0]]["other_metrics"]:
        yield "find_movers", {"testing": ["data_quality"], "where": dict(lead.where), "since": lead.since}
    if facts[facts.asked("contents")[0]]["notes_on_file"]:
        for _, row in leads.movers(facts, lead)[:_FOLLOWED_MOVERS]:
            yield "search_notes", {"testing": ["planned_change"], "words": row["movers"]}


def _is_new(facts: Facts, asking: Asking) -> bool:
    return asking not in facts.put
