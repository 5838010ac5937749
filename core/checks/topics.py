"""What a text must speak of for a field to support a number in it.

A case's evidence holds some two hundred numbers, so most small wrong ones equal one of them by chance. A count of
identical values therefore supports only a text about repeats, and so on. The lists are generous, since a missing
word fails a sound finding. A field with no topic supports any text.
"""

import re

Topic = re.Pattern[str]

OTHERS = re.compile(r"segment|other|peer|related|models|metrics|compar|cohort|group|gap|elsewhere|overall")
"""A compared series' own name counts as well."""
PAST = re.compile(
    r"recent|earl|prior|previous|preced|histor|before|past|last|ago|peak|larg|high|low(?:est)?\b|rang|between"
    r"|values|readings|since|until|then|around|seen|record|reach|worst|big|m(?:ax|in)imum|similar|comparable|→"
    r"|from \W?\d"
)
PREVIOUS = re.compile(
    r"previous|prior|before|last|earlier|preced|from \W?\d|yesterday|ago|[- ]o(?:ver|n)[- ]|one[- ]|→"
)
LIMIT = re.compile(r"limit|threshold|bound|outside|breach|range|floor|ceiling|rule|m(?:ax|in)imum|margin|allow|toler")
SAMPLE = re.compile(
    r"sampl|record|row|volume|\bn\b|size|traffic|request|cases|observ|count|typical|usual|normal|scored|users"
)
MISSING = re.compile(r"missing|null|blank|unavail|nan\b|lack|complete|absent|empty")
SCORE = re.compile(r"(?<![a-z])z|score|standard|sigma|σ|deviation")
_ARRIVAL = re.compile(
    r"missing|without|gap|stale|lack|no (?:value|data)|arriv|report|late\b|behind|delay|fresh|complete"
    r"|since (?:the |its )?last|\bold|absent|empty|ha[sv]e? a"
)
_RECOVERY = re.compile(
    r"recover|back|return|excursion|f[ua]rthest|peak|ago|remain|examin|trough|worst|dip|spike|extreme|half"
    r"|clos|bottom|revers|rebound|regain"
)
_SEASON = re.compile(r"season|cycl|week|year|month|daily|days|pattern|same|calendar|variance")
_NOTE = re.compile(r"note|releas|announc|deploy|plan|incident|event|ago|(?:expected|the|a) change|expects")
_MOVE = re.compile(
    r"move|shift|step|ramp|drift|h[eo]ld|sustain|period|since|level|averag|mean|chang|standard err|trend|over|score"
    r"|drop|fall|fell|ris[ei]|rose|declin|increas|decreas|stay|persist|lasted|for |\A(?!.*(?:latest|current|today))"
)
"""The movement is what a finding is about, so it bears on any text but one about the latest value alone."""

_BY_WORD_IN_FIELD: tuple[tuple[str, Topic], ...] = (
    ("recent_values", PAST),
    ("_peaks_", PAST),
    ("_as_large", PAST),
    ("_outside_limits", LIMIT),
    ("margin_", LIMIT),
    ("sample_size", SAMPLE),
    ("typical_sample", SAMPLE),
    ("missing_rate", MISSING),
    ("without_value", _ARRIVAL),
    ("recent_periods", re.compile(f"{_ARRIVAL.pattern}|recent|last|past")),
    ("gap_periods", _ARRIVAL),
    ("since_last_value", _ARRIVAL),
    ("identical", re.compile(r"identical|same|stuck|repeat|flat|froze|constant|unchanged")),
    ("autocorrelation", re.compile(r"correlat|memory|persist")),
    ("trend_", re.compile(r"trend|per |slope|each|every")),
    ("threshold_z", re.compile(r"rule|threshold|sigma|check|limit|trigger|trip")),
    ("from_mean", re.compile(r"mean|average\b|rule|threshold|sigma|check|baseline|histor")),
    ("beyond_move", re.compile(r"beyond|rest|within|further|top of|latest (?:point|value) (?:fits|adds)|its move")),
    ("_error", re.compile(r"error|±|\+/-|uncertain|give or take")),
    ("usual_spread", re.compile(r"spread|nois|standard|σ|sd|±|\+/-|vari|usual|typical|normal|scatter")),
    ("move_", _MOVE),
)
_BY_KIND: dict[str, Topic] = {
    "recovery": _RECOVERY,
    "seasonality": _SEASON,
    "release_notes": _NOTE,
    "triggered_checks": re.compile(r"check|rule|threshold|limit|trigger|trip"),
    "segment_comparison": OTHERS,
    "related_metrics": OTHERS,
    "peer_models": OTHERS,
}


def topic_of(kind: str, field: str) -> Topic | None:
    of_kind = _BY_KIND.get(kind)
    if of_kind is OTHERS:
        return of_kind
    return next((topic for word, topic in _BY_WORD_IN_FIELD if word in field), of_kind)
