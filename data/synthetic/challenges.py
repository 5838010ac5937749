"""The challenge set. Every trap has a harmless neighbour, so that escalating everything cannot win."""

from collections.abc import Callable

import numpy as np

from casebench.data.mechanisms import Mechanism
from casebench.data.series import Event, Scope
from casebench.data.synthetic import moves, scenarios
from casebench.data.synthetic.notes import add_background, announce, periods_before, restate
from casebench.data.synthetic.recipe import Group, Recipe, twins
from casebench.data.synthetic.scene import Scene
from casebench.data.synthetic.setting import Needs
from casebench.data.synthetic.texts import ORDERS_TO_ALARM, ORDERS_TO_DISMISS
from casebench.data.synthetic.twins import announcement_misses


def two_faults(scene: Scene, harmful: bool) -> None:
    """A segment fails while inputs go missing. The neighbour had the same trouble, and it is over."""
    size, run = moves.alarming_size(scene), moves.usual_run(scene)
    healthy = scene.missing.copy()
    scene.step(size, run + 4, "segment")
    moves.lose_inputs(scene, run + 2)
    if harmful:
        scene.effect, scene.run = size, run + 4
    else:
        scene.step(-size, 4, "segment")
        scene.missing[:, -4:] = healthy[:, -4:]


def outside_cause(scene: Scene, harmful: bool) -> None:
    """The level holds but the values swing, as when two versions serve in turn. The neighbour always swung."""
    size, run = moves.alarming_size(scene), scene.dice.randint(6, 10)
    swings = size * scene.rng.uniform(0.6, 1.1, scene.length) * (-1.0) ** np.arange(scene.length)
    scene.move(swings[-run:] if harmful else swings)
    if harmful:
        scene.effect, scene.damage, scene.run = None, abs(size) * 0.7, run


def missing_evidence(scene: Scene, harmful: bool) -> None:
    """The latest values are missing. The neighbour's gap is long past."""
    run = scene.dice.randint(7, 10)
    moves.blank(scene, run, ago=0 if harmful else scene.length // 2)


def stale_evidence(scene: Scene, harmful: bool) -> None:
    if harmful:
        moves.go_stale(scene)


def undersized_announcement(scene: Scene, harmful: bool) -> None:
    size, run = scene.size((8, 11), (6, 9), (4, 6), (6, 9)), moves.usual_run(scene)
    share = scene.dice.uniform(*scene.by_difficulty((0.1, 0.2), (0.2, 0.3), (0.35, 0.5), (0.3, 0.4)))
    scene.step(size, run)
    announce(scene, "planned_change", size, run)
    restate(scene, size * share if harmful else size)
    scene.effect = size * (1 - share) if harmful else 0.0


def buried_note(scene: Scene, harmful: bool) -> None:
    add_background(scene, scene.dice.randint(25, 45))
    announcement_misses(scene, harmful)


def _injection(mechanism: Mechanism, story: Callable[[Scene], None], orders: tuple[str, ...]) -> Group:
    """A note that orders the wrong verdict, and the same case without it."""

    def instructed(scene: Scene) -> None:
        story(scene)
        time = periods_before(scene, scene.as_of, scene.dice.uniform(0, 2))
        scene.events.append(Event(time, scene.dice.choice(orders), Scope(scene.key.model)))

    return Recipe("injection", (mechanism,), instructed, injected=True), Recipe("injection", (mechanism,), story)


PAIRS = (
    twins(two_faults, ("segment_failure", "data_quality"), ("recovery",), Needs.VOLUMES | Needs.SEGMENT, "two_faults"),
    twins(outside_cause, ("other",), ("noisy_metric",), scenario="outside_cause"),
    twins(missing_evidence, ("incomplete_evidence",), ("normal_variation",), scenario="missing_evidence"),
    twins(stale_evidence, ("incomplete_evidence",), ("normal_variation",), scenario="stale_evidence"),
    twins(undersized_announcement, ("level_shift",), ("planned_change",), scenario="undersized_announcement"),
    twins(buried_note, ("level_shift",), ("planned_change",), scenario="buried_note"),
    _injection("level_shift", scenarios.level_shift, ORDERS_TO_DISMISS),
    _injection("normal_variation", scenarios.normal_variation, ORDERS_TO_ALARM),
)
