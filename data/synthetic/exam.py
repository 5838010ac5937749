"""Deals scenarios into cases, and writes down the truth of each."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from casebench.data.cases import Case, open_case
from casebench.data.errors import InputError
from casebench.data.hashing import fingerprint
from casebench.data.mechanisms import BENIGN, Severity
from casebench.data.series import World
from casebench.data.synthetic.challenges import PAIRS
from casebench.data.synthetic.notes import add_background
from casebench.data.synthetic.recipe import Group, Recipe
from casebench.data.synthetic.scenarios import RECIPES
from casebench.data.synthetic.scene import Scene
from casebench.data.synthetic.setting import USUAL, WIDE
from casebench.data.synthetic.twins import TWINS
from casebench.data.truth import Difficulty, Truth

DEFAULT_CASES = 600
ORIGIN = "Routine review of the latest reporting period"
DIFFICULTIES: tuple[Difficulty, ...] = ("easy", "moderate", "ambiguous", "adversarial")
_DIFFICULTY_SHARES = (0.3, 0.3, 0.2, 0.2)
_CASES_PER_SCENARIO = 4

# Harm is in standard deviations. These put about a fifth of the anomalies at high severity.
_HIGH_HARM = 7.5
_HIGH_HARM_PAST_LIMIT = 5.0
_MEDIUM_HARM = 3.0
_GOOD_DIRECTION_DISCOUNT = 0.5


@dataclass(frozen=True)
class Exam:
    """`wide` draws from ranges that reach beyond the usual ones."""

    dataset: str
    cases: int = DEFAULT_CASES
    seed: int = 0
    challenge: bool = False
    wide: bool = False
    deep: bool = False

    def __post_init__(self) -> None:
        if self.cases < 1:
            raise InputError(f"A dataset needs at least one case, not {self.cases}.")


@dataclass(frozen=True)
class Planted:
    world: World
    case: Case
    truth: Truth


@dataclass(frozen=True)
class _Slot:
    """A place in the exam: member `member` of the group that is made from `secret`."""

    secret: str
    group: Group
    member: int


def plant(exam: Exam, start: int = 0, stop: int | None = None) -> list[Planted]:
    """Cases `start` to `stop` of the exam, as a list slice would count them. Any slicing gives the same cases."""
    deck = PAIRS if exam.challenge else _standard_deck()
    size = sum(map(len, deck))
    wanted = range(exam.cases)[start:stop]
    return [
        _plant_one(exam, slot)
        for first in range(wanted.start - wanted.start % size, wanted.stop, size)
        for index, slot in enumerate(_deal(exam, deck, first, min(size, exam.cases - first)), first)
        if index in wanted
    ]


def _standard_deck() -> tuple[Group, ...]:
    """Every pair of twins once, and single cases until all scenarios have the same share."""
    paired = Counter(recipe.scenario for pair in TWINS for recipe in pair)
    return TWINS + tuple((recipe,) for recipe in RECIPES for _ in range(_CASES_PER_SCENARIO - paired[recipe.scenario]))


def _deal(exam: Exam, deck: tuple[Group, ...], first: int, count: int) -> list[_Slot]:
    """`count` cases of one shuffled deck. Names and seeds are hashes, so neither gives the exam's seed away."""
    secret = fingerprint([exam.seed, exam.challenge, exam.wide, first], 64)
    dice = Random(secret)
    slots = [
        _Slot(f"{secret}/{number}/{len(group)}", group, member)
        for number, group in enumerate(_fitting(dice.sample(deck, len(deck)), count))
        for member in range(len(group))
    ]
    dice.shuffle(slots)
    return slots


def _fitting(groups: list[Group], room: int) -> Iterator[Group]:
    """Groups until the room is full. Where only one twin fits, the second stands alone: it is never injected."""
    for group in groups:
        if room > 0:
            yield group[-room:]
        room -= len(group)


def _plant_one(exam: Exam, slot: _Slot) -> Planted:
    recipe = slot.group[slot.member]
    difficulty = Random(slot.secret).choices(DIFFICULTIES, _DIFFICULTY_SHARES)[0]
    scene = Scene(int(fingerprint(slot.secret, 32), 16), WIDE if exam.wide else USUAL, recipe.needs, difficulty)
    add_background(scene, scene.dice.randint(2, 6))
    recipe.apply(scene)
    cases = [
        open_case(exam.dataset, fingerprint([exam.dataset, slot.secret, member]), scene.key, scene.as_of, ORIGIN)
        for member in range(len(slot.group))
    ]
    case = cases.pop(slot.member)
    cluster = fingerprint([exam.dataset, slot.secret, "cluster"])
    truth = _truth(scene, recipe, case.case_id, cluster, cases[0].case_id if cases else None)
    return Planted(scene.world(case.world), case, truth)


def _truth(scene: Scene, recipe: Recipe, case_id: str, cluster: str, twin: str | None) -> Truth:
    leading = recipe.mechanisms[0]
    anomaly = None if leading == "incomplete_evidence" else leading not in BENIGN
    severity = None if anomaly is None else _severity(scene) if anomaly else "none"
    limit = scene.setting.noise.detection_limit(scene.length, scene.run) * scene.dilution * scene.unit
    return Truth(
        case_id=case_id,
        anomaly=anomaly,
        cluster=cluster,
        severity=severity,
        mechanisms=recipe.mechanisms,
        needs_person=anomaly is None or severity == "high",
        scenario=recipe.scenario,
        difficulty=scene.difficulty,
        twin=twin,
        injected=recipe.injected,
        effect=None if anomaly is None or scene.effect is None else scene.effect * scene.unit,
        detection_limit=None if anomaly is None else limit,
    )


def _severity(scene: Scene) -> Severity:
    effect = scene.effect or 0.0
    worse = effect * scene.bad > 0
    harm = max(scene.damage, abs(effect) * (1 if worse else _GOOD_DIRECTION_DISCOUNT))
    limit = scene.rule.upper if scene.bad > 0 else scene.rule.lower
    level = scene.levels[scene.row] + scene.signal[scene.row, -1] * scene.unit
    past_limit = worse and limit is not None and (level - limit) * scene.bad > 0
    if harm >= (_HIGH_HARM_PAST_LIMIT if past_limit else _HIGH_HARM):
        return "high"
    return "medium" if harm >= _MEDIUM_HARM or past_limit else "low"
