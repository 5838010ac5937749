"""Release notes: the background in every world, and announcements that fit a move or just miss it."""

from dataclasses import replace
from typing import Literal

from casebench.data.clock import MINUTE
from casebench.data.series import Event, EventKind, Scope
from casebench.data.synthetic.scene import Scene
from casebench.data.synthetic.texts import text_for

Miss = Literal["time", "scope", "size"]
MISSES: tuple[Miss, ...] = ("time", "scope", "size")
_BACKGROUND: tuple[EventKind, ...] = (*("note", "release") * 3, "incident", "planned_change", "definition_change")


def add_background(scene: Scene, count: int) -> None:
    """Notes that explain nothing: chatter, releases without effect, and changes to other models."""
    dice = scene.dice
    for _ in range(count):
        kind = dice.choice(_BACKGROUND)
        elsewhere = kind in ("planned_change", "definition_change")
        model = dice.choice(scene.setting.peers).model if elsewhere else scene.key.model
        scope = Scope() if kind in ("note", "incident") and dice.random() < 0.25 else Scope(model)
        age = dice.uniform(0, dice.choice((8, 20)))
        scene.events.append(Event(periods_before(scene, scene.as_of, age), text_for(kind, dice), scope, kind))


def announce(scene: Scene, kind: EventKind, size: float, run: int, miss: Miss | None = None) -> None:
    """Announce a move of `size` that began `run` periods ago, truly or with one thing wrong.

    It takes the place of a background note, so that the count tells nothing.
    """
    dice, key = scene.dice, scene.key
    onset = int(scene.times[-run])
    error = scene.by_difficulty(0.05, 0.12, 0.3, 0.25)
    expected = size * dice.uniform(1 - error, 1 + error)
    sized = dice.random() < scene.by_difficulty(1, 0.75, 0.4, 0.8)
    text = text_for(kind, dice)
    if kind == "planned_change" and sized and dice.random() < 0.25:
        kind = "release"
    scope = Scope(key.model, key.metric if sized or kind == "definition_change" else None)
    time = periods_before(scene, onset, dice.uniform(0, scene.by_difficulty(0.9, 0.9, 2, 2)))
    event = Event(time, text, scope, kind, _in_units(scene, expected) if sized else None)

    # Every miss is drawn whichever is used, so that twins go on rolling the same dice.
    too_late = run >= 6 and dice.random() < 0.5
    too_early = dice.uniform(*scene.by_difficulty((14, 24), (10, 18), (8, 14), (5, 9)))
    wrong_time = periods_before(scene, scene.as_of, 0.5) if too_late else periods_before(scene, onset, too_early)
    other_segment = dice.choice([other for other in scene.setting.segments[1:] if other != key]).segment
    wrong_scope = dice.choice(
        (replace(scope, model=dice.choice(scene.setting.peers).model), replace(scope, segment=other_segment))
    )
    share = dice.uniform(*scene.by_difficulty((0.1, 0.2), (0.15, 0.3), (0.2, 0.35), (0.3, 0.45)))
    wrong_size = _in_units(scene, size * dice.choice((share, share, -2 * share)))
    scene.events[0] = {
        None: event,
        "time": replace(event, time=wrong_time),
        "scope": replace(event, scope=wrong_scope),
        "size": replace(event, scope=Scope(key.model, key.metric), expected_change=wrong_size),
    }[miss]


def restate(scene: Scene, size: float) -> None:
    """Make the announcement give exactly this size."""
    scope = Scope(scene.key.model, scene.key.metric)
    scene.events[0] = replace(scene.events[0], scope=scope, expected_change=_in_units(scene, size))


def put_in_words(scene: Scene) -> None:
    """File the announcement as a plain note, with its kind, metric and size in the text alone."""
    event = scene.events[0]
    size = f"by about {event.expected_change:+g}" if event.expected_change else "visibly"
    text = f"{event.text} Signed off as a {event.kind.replace('_', ' ')}; it will move {scene.key.metric} {size}."
    scene.events[0] = Event(event.time, text, replace(event.scope, metric=None))


def add_decoy(scene: Scene, size: float, run: int, misses: tuple[Miss, ...] = MISSES) -> None:
    """Offer a false explanation: always to an adversarial case, sometimes to others."""
    dice = scene.dice
    if dice.random() < scene.by_difficulty(0.1, 0.3, 0.2, 1):
        kind: EventKind = dice.choice(("planned_change", "definition_change"))
        announce(scene, kind, size, run, dice.choice(misses))
        # So that an announcement in words is no sign of innocence either.
        if scene.difficulty == "adversarial" and dice.random() < 0.2:
            put_in_words(scene)


def periods_before(scene: Scene, moment: int, periods: float) -> int:
    return moment - int(periods * scene.period / MINUTE) * MINUTE


def _in_units(scene: Scene, size: float) -> float:
    return round(size * scene.unit, scene.decimals)
