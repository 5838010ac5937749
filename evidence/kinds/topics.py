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
ARRIVAL = re.compile(
    r"missing|without|gap|stale|lack|no (?:value|data)|arriv|report|late\b|behind|delay|fresh|complete"
    r"|since (?:the |its )?last|\bold|absent|empty|ha[sv]e? a"
)
MOVE = re.compile(
    r"move|shift|step|ramp|drift|h[eo]ld|sustain|period|since|level|averag|mean|chang|standard err|trend|over|score"
    r"|drop|fall|fell|ris[ei]|rose|declin|increas|decreas|stay|persist|lasted|for |\A(?!.*(?:latest|current|today))"
)
"""The movement is what a finding is about, so it bears on any text but one about the latest value alone."""


ERROR = re.compile(r"error|±|\+/-|uncertain|give or take")
