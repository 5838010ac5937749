"""The owner's rule for the series."""

from casebench.data.series import ALL
from casebench.evidence.analysis.view import CaseView
from casebench.evidence.items import UNAVAILABLE, Values
from casebench.evidence.kinds.kind import EvidenceKind, Field
from casebench.evidence.kinds.topics import (
    LIMIT,
)

_NAMED = r"(?:{0} (?:limit|bound)|(?:the|a|its|your) limit) #|# (?:{0} )?(?:limit|floor|ceiling)\b"
_FIELDS = {
    "owner": Field("name", "Owner", "Who answers for the series"),
    "applies_to_segment": Field("name", "Applies to segment", "The rule's own scope"),
    "lower_limit": Field(
        "amount", "Lower limit", "Null if there is none", LIMIT, role="level", called=_NAMED.format("lower")
    ),
    "upper_limit": Field(
        "amount", "Upper limit", "Null if there is none", LIMIT, role="level", called=_NAMED.format("upper")
    ),
    "better": Field("word", "Better when", "Higher or lower, if the rule says"),
    "margin_to_nearest_limit": Field("amount", "Margin to nearest limit", "Negative past the limit", LIMIT),
}


def _build(view: CaseView) -> Values:
    rule, key = view.rule, view.case.key
    owner = view.world.owner_of(key)
    if rule is None:
        return {UNAVAILABLE: "No rule covers this metric.", "owner": owner}
    values: Values = {
        "owner": owner,
        "applies_to_segment": rule.scope.segment or ALL,
        "lower_limit": rule.lower,
        "upper_limit": rule.upper,
        "better": rule.better,
    }
    if len(view.series):
        latest = float(view.series.values[-1])
        margins = [latest - rule.lower] if rule.lower is not None else []
        margins += [rule.upper - latest] if rule.upper is not None else []
        values["margin_to_nearest_limit"] = view.amount(min(margins)) if margins else None
    return values


KIND = EvidenceKind(
    "validation_rule", "Validation rule", _build, _FIELDS, "get_validation_rule", source="rules:{model}/{metric}"
)
