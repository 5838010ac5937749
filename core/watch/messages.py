"""News in words. Only the links are live: a name or a note can mention nobody and link nowhere."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from casebench.core.domain.datasets import Dataset
from casebench.core.domain.incidents import Incident
from casebench.core.domain.watching import Notification, Urgency
from casebench.core.render.incidents import REASON_WORDS, incident_summary, incident_title
from casebench.core.render.sources import source_sentence
from casebench.core.watch.news import Happening, News
from casebench.data.series import named
from casebench.data.wording import counted, encodable, inert, shortened

_WORDS: dict[Happening, tuple[str, Urgency]] = {
    "opened": ("New incident", "warning"),
    "worsened": ("Worse", "failure"),
    "reopened": ("Needs another look", "warning"),
    "overdue": ("Overdue", "warning"),
    "recovered": ("Recovered", "success"),
    "silent": ("A source needs attention", "failure"),
    "back": ("A source works again", "success"),
}
_COUNTED: dict[Happening, str] = {
    "opened": "new",
    "worsened": "worse",
    "reopened": "for another look",
    "overdue": "overdue",
    "recovered": "recovered",
    "silent": "on a source that needs attention",
    "back": "on a source that works again",
}
_LOOKALIKES = str.maketrans("@<>[]`*~|\\#", "＠‹›()'∗∼¦⧵＃")
_LINKS_AND_EMPHASIS = re.compile(r"(?<=:)(?=//)|(?<=\w\.)(?=[^\W\d]{2})|(?<=&)(?=[#\w]+;)")
_EDGE_UNDERSCORE = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
_MOST_LISTED, _LONGEST_TITLE, _LONGEST_TEXT = 8, 150, 900


def defused(text: str) -> str:
    """Chat services read mentions, markup and addresses even in plain text, and each in its own way."""
    swapped = _EDGE_UNDERSCORE.sub("ˍ", inert(encodable(text)).translate(_LOOKALIKES))
    return _LINKS_AND_EMPHASIS.sub("\u200b", swapped)


@dataclass(frozen=True)
class Writer:
    """`dataset` is None until a source has given something. `run` made the findings, with `producer`."""

    name: str
    dataset: Dataset | None
    run: str | None
    producer: str | None
    link: str

    def one(self, news: News) -> Notification:
        about, (_, urgency) = news.about, _WORDS[news.happening]
        if isinstance(about, Incident) and self.dataset:
            said = [incident_summary(about, self.dataset), _standing(about), *self._credit([news])]
        else:
            assert not isinstance(about, Incident)
            said = [source_sentence(about, about.tried_at)]
        body = [*(defused(shortened(part, _LONGEST_TEXT)) for part in said), self._link_to(news)]
        return Notification(_title(news), "\n\n".join(body), urgency)

    def digest(self, news: Sequence[News]) -> Notification:
        """`news` has the most urgent first."""
        if len(news) == 1:
            return self.one(news[0])
        counts = Counter(each.happening for each in news)
        totals = ", ".join(f"{count:,} {_COUNTED[happening]}" for happening, count in counts.items())
        listed = [f"{_title(each)}\n{defused(self._gist(each))}\n{self._link_to(each)}" for each in news[:_MOST_LISTED]]
        rest = f"And {len(news) - _MOST_LISTED:,} more. " if len(news) > _MOST_LISTED else ""
        queue = f"{rest}The queue: {self._address('queue', run=self.run)}"
        body = "\n\n".join([f"Updates: {totals}.", *listed, *map(defused, self._credit(news)), queue])
        good = all(_WORDS[happening][1] == "success" for happening in counts)
        title = f"{counted(len(news), 'update')} on {defused(self.name)}"
        return Notification(title, body, "success" if good else "warning")

    def _gist(self, news: News) -> str:
        if not isinstance(news.about, Incident):
            return shortened(source_sentence(news.about, news.about.tried_at), _LONGEST_TEXT // 3)
        assert self.dataset is not None
        return shortened(incident_summary(news.about, self.dataset), _LONGEST_TEXT // 3)

    def _credit(self, news: Sequence[News]) -> list[str]:
        found = any(isinstance(each.about, Incident) and each.about.lead.status for each in news)
        return [f"Findings by {self.producer}."] if found else []

    def _link_to(self, news: News) -> str:
        if not isinstance(news.about, Incident):
            return self._address("models", dataset=self.name)
        return self._address("incident", run=self.run, incident=news.about.incident_id)

    def _address(self, page: str, **parameters: str | None) -> str:
        query = urlencode({name: value for name, value in parameters.items() if value})
        return f"{self.link}/{page}?{query}".removesuffix("?")


def _title(news: News) -> str:
    about = news.about
    if isinstance(about, Incident):
        severity = "" if about.severity == "none" or news.happening == "recovered" else f" ({about.severity} severity)"
        subject = shortened(incident_title(about, named), _LONGEST_TITLE) + severity
    else:
        subject = about.label
    return f"{_WORDS[news.happening][0]}: {defused(subject)}"


def _standing(incident: Incident) -> str:
    due = f" Due: {incident.decision.due}." if incident.decision and incident.decision.due else ""
    reasons = "".join(f" {REASON_WORDS[reason]}." for reason in incident.reasons)
    return f"Owner: {incident.owner}. Status: {incident.status}.{due}{reasons}"
