"""Pairs of a harmful and a harmless case that differ in the one decisive fact."""

from casebench.data.series import EventKind
from casebench.data.synthetic import moves
from casebench.data.synthetic.notes import MISSES, announce, restate
from casebench.data.synthetic.recipe import twins
from casebench.data.synthetic.scene import Breadth, Scene
from casebench.data.synthetic.setting import Needs


def announcement_misses(
    scene: Scene, harmful: bool, kind: EventKind = "planned_change", reach: Breadth = "model"
) -> None:
    size, run, miss = moves.alarming_size(scene), moves.usual_run(scene), scene.dice.choice(MISSES)
    scene.step(size, run, reach)
    announce(scene, kind, size, run, miss if harmful else None)
    if miss == "size" and not harmful:
        restate(scene, size)
    if harmful:
        scene.effect = size


def definition_misses(scene: Scene, harmful: bool) -> None:
    announcement_misses(scene, harmful, "definition_change", "metric")


def volume_holds(scene: Scene, harmful: bool) -> None:
    size = moves.alarming_size(scene)
    scene.step(size, 2)
    if harmful:
        scene.effect = size
    else:
        moves.thin_out(scene, 2, scene.by_difficulty(1, 1.3, 1.9, 1.5))


def never_happened_before(scene: Scene, harmful: bool) -> None:
    size = moves.alarming_size(scene)
    scene.step(size, 2, "segment")
    if harmful:
        scene.effect = size
    else:
        moves.add_precedents(scene, size, 2, "segment")


def peak_fails_to_come(scene: Scene, harmful: bool) -> None:
    size = moves.alarming_size(scene)
    run = moves.add_peaks(scene, -size)
    if harmful:
        moves.shift(scene, size, run)


def shock_persists(scene: Scene, harmful: bool) -> None:
    size, run = moves.alarming_size(scene), moves.usual_run(scene)
    back = scene.by_difficulty(4, 3, 1, 2)
    end = None if harmful else -back
    scene.signal[:, -run - back : end] += size * scene.reach("population")[:, None]
    scene.effect, scene.run = (size, run + back) if harmful else (0.0, back)


def inputs_go_missing(scene: Scene, harmful: bool) -> None:
    moves.end_on_excursion(scene, 2, 3)
    if harmful:
        moves.lose_inputs(scene, 2)
        scene.effect = None


TWINS = (
    twins(announcement_misses, ("level_shift",), ("planned_change",)),
    twins(definition_misses, ("metric_contradiction",), ("definition_change",)),
    twins(volume_holds, ("level_shift",), ("small_sample",), Needs.VOLUMES),
    twins(never_happened_before, ("segment_failure",), ("noisy_metric",), Needs.SEGMENT),
    twins(peak_fails_to_come, ("masked_shift",), ("seasonality",), Needs.CYCLES),
    twins(shock_persists, ("population_shock",), ("recovery",)),
    twins(inputs_go_missing, ("data_quality",), ("normal_variation",), Needs.VOLUMES),
)
