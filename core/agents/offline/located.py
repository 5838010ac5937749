"""What the located slices add to a judgement, and how that is said."""

from dataclasses import replace

from casebench.core.agents.offline import leads, words
from casebench.core.agents.offline.facts import Facts
from casebench.core.agents.offline.leads import CLEAR_SCORE, Cover, Lead
from casebench.core.agents.offline.signals import Doubt, Shift, Signal, Statement, beyond
from casebench.data.cubes import Slice
from casebench.data.mechanisms import Mechanism

COVERED = 0.92
"""As much as an announcement without a size can explain."""
ONLY_THE_MIX = 0.8
"""Too little for an unattended dismissal: the owner may want to know that the population has changed."""
_MOST_OF_IT = 0.6
_MOVED_Z = 1.0
_HABITUAL = 0.7
"""An earlier move of the slice with this share of the size makes it even odds that this one is its habit."""
_IN_THE_TOTAL: tuple[Mechanism, ...] = ("level_shift", "gradual_drift", "spike", "other", "metric_contradiction")


def with_slices(facts: Facts, signals: list[Signal]) -> list[Signal]:
    """A signal for each slice. What explains the slices that carry the total's movement explains that too."""
    if not leads.searches(facts):
        return signals
    found = [(lead, _signal(facts, lead)) for lead in leads.leads(facts) if lead.row["shift_scores_z"] is not None]
    doubts = [Doubt("mix_shift", ONLY_THE_MIX, _of_mix(facts, lead)) for lead in leads.leads(facts, "mix")[:1]]
    covered = [(lead, doubt) for lead, signal in found for doubt in signal.doubts if doubt.mechanism != "noisy_metric"]
    if sum(lead.row["shares_of_change"] or 0 for lead, _ in covered if lead.item == found[0][0].item) >= _MOST_OF_IT:
        doubts.append(covered[0][1])
    doubted = [replace(s, doubts=(*s.doubts, *doubts)) if s.mechanism in _IN_THE_TOTAL else s for s in signals]
    return doubted + [signal for _, signal in found]


def location(facts: Facts) -> list[Slice] | None:
    """None where no search was made."""
    return [lead.where for lead in leads.worth_naming(facts)] if leads.searches(facts) else None


def carries_it(facts: Facts) -> bool:
    """Whether the total has moved, harmless or not, and the located slices carry most of that."""
    first = [lead for lead in leads.worth_naming(facts) if not facts[lead.item]["left_out"]]
    moved = abs(facts["historical_baseline"].get("latest_z", 0)) >= _MOVED_Z
    return moved and sum(lead.row["shares_of_change"] or 0 for lead in first) >= _MOST_OF_IT


def statements(facts: Facts, *, moved: bool) -> list[Statement]:
    """Where it lies. `moved` says whether there is a movement to speak of."""
    if leads.pattern(facts) == "everywhere" and moved:
        return [Statement("The movement is everywhere: no slice stands out.", leads.searches(facts)[0], ("pattern",))]
    if leads.pattern(facts) == "mix":
        return [_of_mix(facts, lead) for lead in leads.worth_naming(facts)]
    return [said for lead in leads.worth_naming(facts) for said in (_of_slice(facts, lead), *_behind(facts, lead))]


def note_on(facts: Facts, signal: Signal) -> tuple[Statement, bool] | None:
    """A note that names the signal's slice as it began to move, but declares nothing; and whether it may explain it."""
    lead = next(each for each in leads.leads(facts) if signal.shift and each.name == signal.shift.segment)
    for item, note in leads.notes_in_time(facts, lead):
        if leads.named_values(facts, note["note_texts"], lead.where) and note["note_kinds"] not in leads.DECLARING:
            text = f"A note of {words.when(note['note_times'])} says: {words.quotation(note['note_texts'])}"
            said = Statement(text + ("" if text[-2] in ".!?…" else "."), item, ("note_times",))
            return said, note["note_kinds"] != "incident"
    return None


def _signal(facts: Facts, lead: Lead) -> Signal:
    row, doubts = lead.row, []
    score, size, change = row["shift_scores_z"], row["shift_sizes_z"], row["shifts"] or 0.0
    if (habit := beyond(row["shift_peaks_z"] / max(abs(size), 1e-9), _HABITUAL, 12)) > 0.1:
        text = f"That slice has moved by up to {words.number(row['shift_peaks_z'])} standard deviations before."
        doubts.append(Doubt("noisy_metric", habit, Statement(text, lead.item, ("shift_peaks_z",))))
    if cover := leads.cover(facts, lead):
        doubts.append(Doubt(cover.note["note_kinds"], COVERED, _of_cover(lead, cover)))
    shift = Shift(lead.name, lead.periods, change, abs(change / score) if score else 0.0, since=lead.since)
    return Signal(
        "segment_failure", beyond(abs(score), CLEAR_SCORE, 1.5), size, _of_slice(facts, lead), shift, (*doubts,)
    )


def _of_slice(facts: Facts, lead: Lead) -> Statement:
    row, fields = lead.row, ("slices", "values_before", "values_now", "record_shares_now", "shares_of_change", "since")
    before, now, share = row["values_before"], row["values_now"], row["shares_of_change"]
    if before is None or now is None:
        return Statement(f"The movement lies in {lead.name}.", lead.item, ("slices",))
    numbers = (words.number(value, now - before) for value in (before, now))
    text = "In {} it went from about {} to {} {}.".format(lead.name, *numbers, words.on(facts, lead.since))
    text += f" That slice has {words.share(row['record_shares_now'])} of the records"
    whole = "the change" if not facts[lead.item]["left_out"] else "what change is left"
    if share is None or not 0 < share < 2:
        return Statement(f"{text}, and the total hardly shows it.", lead.item, fields)
    return Statement(
        f"{text}, and carries {'all' if share >= 1 else words.share(share)} of {whole}.", lead.item, fields
    )


def _of_mix(facts: Facts, lead: Lead) -> Statement:
    before, now = (lead.row[name] for name in ("record_shares_before", "record_shares_now"))
    shares = f"from {words.share(before, now - before)} to {words.share(now, now - before)}"
    text = f"The mix changed, not the slices: {lead.name} went {shares} of the records {words.on(facts, lead.since)}."
    return Statement(text, lead.item, ("pattern", "slices", "record_shares_before", "record_shares_now", "since"))


def _behind(facts: Facts, lead: Lead) -> list[Statement]:
    said = []
    if moved := leads.movers(facts, lead):
        names = words.joined([row["movers"] for _, row in moved], 3)
        said.append(Statement(f"In that slice, {names} moved at the same time.", moved[0][0], ("movers",)))
    return said + [_of_cover(lead, cover) for cover in filter(None, [leads.cover(facts, lead)])]


def _of_cover(lead: Lead, cover: Cover) -> Statement:
    note, subject = cover.note, cover.mover[1]["movers"] if cover.mover else lead.name
    named = f"The {note['note_kinds'].replace('_', ' ')} of {words.when(note['note_times'])}"
    text = f"{named}, {words.quotation(note['note_texts'])}, covers {subject} and fits in time."
    return Statement(text, cover.item, ("note_times", "note_kinds"))
