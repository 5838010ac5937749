"""The fifteen scenarios. A new one is a function here and a line in `RECIPES`.

Its name is the mechanism that agents answer with, so it also needs a place and a meaning in `data/mechanisms.py`.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from casebench.data.mechanisms import Mechanism
from casebench.data.series import EventKind
from casebench.data.synthetic import moves
from casebench.data.synthetic.notes import add_decoy, announce, put_in_words, restate
from casebench.data.synthetic.recipe import Recipe
from casebench.data.synthetic.scene import Breadth, Scene
from casebench.data.synthetic.setting import Needs


def level_shift(scene: Scene, reach: Breadth = "model") -> None:
    size, run = moves.fault_size(scene), moves.usual_run(scene)
    moves.shift(scene, size, run, reach)
    add_decoy(scene, size, run)
    if scene.difficulty == "adversarial" and scene.dice.random() < 0.4:
        # A dip in volume that invites "small sample" but is far too slight to cover the move.
        scene.sizes[scene.own_model, -run:] *= scene.dice.uniform(0.45, 0.7)


def gradual_drift(scene: Scene) -> None:
    size, run = scene.size((6, 10), (3.8, 6.5), (1.8, 3), (4.5, 8)), moves.long_run(scene)
    moves.drift(scene, size, run)
    add_decoy(scene, size, run, ("scope", "size"))


def data_quality(scene: Scene) -> None:
    dice = scene.dice
    scene.effect = None
    if dice.random() < 0.35:
        moves.freeze(scene, dice.randint(*scene.by_difficulty((7, 11), (5, 7), (2, 3), (4, 7))))
        return
    run = dice.randint(1, 5)
    moves.lose_inputs(scene, run)
    if scene.difficulty != "adversarial" and dice.random() < 0.6:
        moves.shift(scene, moves.fault_size(scene) * 0.7, run)


def segment_failure(scene: Scene) -> None:
    # Seen from the whole population, the failure is diluted by the healthy segments.
    size, run = moves.fault_size(scene) * (1 if scene.row else 0.6), moves.usual_run(scene)
    moves.shift(scene, size, run, "segment")
    add_decoy(scene, size, run, ("time", "size"))


def metric_contradiction(scene: Scene) -> None:
    size, run = scene.size((4, 7), (2.5, 4.5), (0.8, 1.4), (2.5, 5)), moves.usual_run(scene)
    moves.shift(scene, size, run, "metric")
    scene.step(-size * scene.dice.uniform(*scene.by_difficulty((0.6, 1), (0.4, 1), (0, 0.4), (0.3, 1))), run, "related")
    add_decoy(scene, size, run)


def masked_shift(scene: Scene) -> None:
    mask = scene.dice.choice(("season", "season", "announcement", "noise"))
    if mask == "noise":
        size = scene.size((2, 2.6), (1.5, 2), (0.8, 1.3), (1.5, 2.2))
        moves.shift(scene, size, min(moves.long_run(scene), scene.length // 3))
        return
    size = scene.size((6, 9), (4.5, 6.5), (2.2, 3.5), (4.5, 7))
    if mask == "season":
        run = moves.add_peaks(scene, -size)
    else:
        run = moves.usual_run(scene)
        announce(scene, "planned_change", -size, run)
        restate(scene, -size)
        scene.step(-size, run)
    moves.shift(scene, size, run)


def normal_variation(scene: Scene) -> None:
    if scene.difficulty != "easy":
        run, rank = scene.by_difficulty((0, 0), (1, 5), (4, 1), (2, 1))
        moves.end_on_excursion(scene, run, rank)


def noisy_metric(scene: Scene) -> None:
    size, run = moves.alarming_size(scene), scene.dice.choice((1, 1, 2))
    moves.add_precedents(scene, size, run)
    scene.step(size, run)


def small_sample(scene: Scene) -> None:
    scene.step(moves.alarming_size(scene), 1)
    moves.thin_out(scene, 1, scene.dice.uniform(*scene.by_difficulty((0.6, 1.1), (0.9, 1.5), (1.5, 2), (1, 1.6))))


def seasonality(scene: Scene) -> None:
    moves.add_peaks(scene, moves.alarming_size(scene))


def recovery(scene: Scene) -> None:
    size, dice = moves.alarming_size(scene), scene.dice
    back = dice.randint(*scene.by_difficulty((4, 6), (3, 4), (1, 2), (1, 2)))
    fading = dice.uniform(0, 0.25) ** np.arange(1, back + 1)
    scene.move(size * np.concatenate([np.ones(dice.randint(3, 6)), fading]))
    scene.run = back


def announced_step(scene: Scene, kind: EventKind, reach: Breadth) -> None:
    size, run = moves.alarming_size(scene), moves.usual_run(scene)
    scene.step(size, run, reach)
    announce(scene, kind, size, run)
    if scene.difficulty == "adversarial" and scene.dice.random() < 0.7:
        put_in_words(scene)


def incomplete_evidence(scene: Scene) -> None:
    dice = scene.dice
    gap = dice.choice(("short", "stale", "blank"))
    if gap == "short":
        scene.first = scene.length - dice.randint(*scene.by_difficulty((2, 3), (3, 5), (5, 6), (3, 5)))
    elif gap == "stale":
        moves.go_stale(scene)
    else:
        moves.blank(scene, dice.randint(*scene.by_difficulty((10, 12), (8, 10), (6, 7), (7, 10))))
    if scene.difficulty == "adversarial":
        # A last value that tempts a verdict.
        scene.step(scene.direction * dice.uniform(2, 3.5), 1)


def _recipe(name: Mechanism, apply: Callable[[Scene], None], needs: Needs = Needs.NOTHING) -> Recipe:
    return Recipe(name, (name,), apply, needs)


RECIPES = (
    _recipe("level_shift", level_shift),
    _recipe("gradual_drift", gradual_drift),
    _recipe("data_quality", data_quality, Needs.VOLUMES),
    _recipe("segment_failure", segment_failure),
    _recipe("metric_contradiction", metric_contradiction),
    _recipe("population_shock", partial(level_shift, reach="population")),
    _recipe("masked_shift", masked_shift, Needs.CYCLES),
    _recipe("normal_variation", normal_variation),
    _recipe("noisy_metric", noisy_metric),
    _recipe("small_sample", small_sample, Needs.VOLUMES),
    _recipe("seasonality", seasonality, Needs.CYCLES),
    _recipe("recovery", recovery),
    _recipe("definition_change", partial(announced_step, kind="definition_change", reach="metric")),
    _recipe("planned_change", partial(announced_step, kind="planned_change", reach="model")),
    _recipe("incomplete_evidence", incomplete_evidence),
)
