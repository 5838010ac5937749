"""What a sentence must speak of for a field to support a number in it.

A case's evidence holds some three hundred numbers, so most short wrong ones equal one of them by chance. A count of
identical values therefore supports only a sentence about repeats, and so on. Topics add up: `SAMPLE + USUAL` asks for
a word of each. The lists are generous, since a missing word fails a sound finding.
"""

import re

Topic = tuple[re.Pattern[str], ...]


def words(pattern: str) -> Topic:
    """Searched for in lower case."""
    return (re.compile(pattern),)


PAST = words(
    r"earl|prior|previous|preced|histor|before|past|\bago\b|peak|larg|highest|lowest|deep|worst|big|m(?:ax|in)\w*\b"
    r"|until|seen|record\b|reached|extreme|comparable|already|\bever\b|never|as far|so far|has been|have been|prone"
    r"|excursions|episodes|occasions|spikes|dips|swings|similar|other direction|opposite|once"
)
RECENT = words(
    r"recent|previous|preced|before|last|\bago\b|peak|\bhighs?\b|\blows?\b|highest|lowest|rang|between|values|readings"
    r"|until|\bthen\b|near|reach|worst|m(?:ax|in)imum|→|from|earl|yesterday|\d\d?[- ](?:jan|feb|ma[ry]|apr|ju[nl]"
    r"|aug|sep|oct|nov|dec)|\d:\d\d|\d-\d\d-\d|(?:in|of) (?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)|alternat"
)
PREVIOUS = words(
    r"previous|prior|before|last|(?:hour|day|week|month|period) earlier|preced|from \W?\d|yesterday|\bago\b"
    r"|[- ]o(?:ver|n)[- ]|one[- ]|→|\bthen\b"
    r"|in (?:an?|a single) (?:hour|day|week|month|step)|overnight|\d:\d\d"
)
OPPOSITE = words(
    r"above|below|dip|spike|high|low|ris[ei]|drop|fall|jump|opposite|"
    r"other (?:direction|way|side)|either|both|up(?:ward|side)|down(?:ward|side)|\+\d|[-−]\d"
)
USUAL = words(r"typical|usual|normal|norm\b|median|ordinar|instead of|against|versus|vs\b|compared|from|expect|routine")
LIMIT = words(
    r"limit|threshold|bound|outside|breach|range|floor|ceiling|rule|m(?:ax|in)imum|margin|allow|toler|\bcap\b|policy"
    r"|headroom|band|\bline\b"
)
SAMPLE = words(r"sampl|record|\brows?\b|volume|\bn\b|traffic|request|cases|observ|count|scored|users|applica|batch")
MISSING = words(r"missing|null|blank|unavail|nan\b|lack|complete|absent|empty")
SCORE = words(r"(?<![a-z])z|scor|standard err|strength|signific|statistic|chance|\bse\b|\bt\b")
SPREAD = words(
    r"gap|(?<![a-z])z|standard|sigma|σ|deviation|\bsds?\b|spread|nois|distance|±|\+/-|var[iy]|scatter|wobbl|wander|swing|fluctuat"
)
ARRIVAL = words(
    r"miss|without|gap|stale|lack|no (?:\w+ )?(?:value|data|figure|reading)|arriv|report|late\b|behind|delay|fresh"
    r"|complete|since (?:the |its )?last|\bold|absent|empty|ha[sv]e? a|silen|stopped|outage|nothing|overdue"
)
MOVE = words(
    r"move|shift|step|ramp|drift|h[eo]ld|sustain|period|since|new level|averag|mean|chang|standard err|trend|over|score"
    r"|drop|fall|fell|ris[ei]|rose|declin|increas|decreas|stay|persist|lasted|for |yesterday"
    r"|before|\A(?!.*(?:latest|current|today))"
)
"""The movement is what a finding is about, so it bears on any sentence but one about the latest value alone."""
PART = words(
    r"\bpart\b|half|first|(?:last|final|latest|next|recent) (?:\w+ )?(?:\d|two|three|four|five|six|seven|few|\w+s\b)"
    r"|earl|late\b|latter|stretch|\bend\b|after|before|\bthen\b|initial|open|\bends?\b|back|return"
)
ERROR = words(r"error|±|\+/-|uncertain|give or take|\bs\.?e\b|chance")
HISTORY = words(
    r"histor|baseline|points|values|observ|readings|data|series|record\b|tested|only|just|track|unbroken"
    r"|anything|\bin \d"
)
GAP = words(r"gap|diverg|apart|relative|residual|than|predict|contradict|decoupl|unexplained|against|link|relation")
NOTE = words(
    r"note|releas|announc|deploy|plan|incident|forecast|predict|expect(?:s|ed (?:an? |to |change|[-+−]))|supposed"
    r"|promis|declar|definition|retrain|said|stated|logged|estimat|anticipat|unexplained|advertis|(?:the|a) change"
)
SEASON = words(
    r"season|cycl|weekly|yearly|annual|daily|pattern|same (?:point|time|hour|day|week|month)|calendar|days\b|years"
    r"|(?:each|every|earlier|previous|prior|past|last) (?:\w+ )?(?:hour|day|week|month|year)"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|this (?:hour|point|time)|regular|recurr|earlier \w+ \w+s\b"
)
USUALLY = r"(?:(?:an?|the|its) (?:usual|typical|normal|norm)|instead of) #"
"""A name that every usual level shares."""
