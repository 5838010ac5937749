"""The things that can happen to a scene. Scenarios, twins and challenges are made of these."""

import numpy as np

from casebench.data.synthetic.scene import Breadth, Scene


def fault_size(scene: Scene) -> float:
    """Ambiguous faults lie around the detection limit, which is near 1.7 for a run of five."""
    return scene.size((5, 10), (3.2, 6), (1.3, 2.3), (4, 8))


def alarming_size(scene: Scene) -> float:
    """For a move that is plain to see, where the question is what explains it."""
    return scene.size((5, 9), (3.5, 6.5), (2.8, 4.5), (6, 10))


def usual_run(scene: Scene) -> int:
    return scene.dice.randint(*scene.by_difficulty((4, 8), (3, 7), (4, 7), (3, 8)))


def shift(scene: Scene, size: float, run: int, reach: Breadth = "model") -> None:
    """A step that nothing explains."""
    scene.step(size, run, reach)
    scene.effect = size


def drift(scene: Scene, size: float, run: int) -> None:
    scene.move(size * np.arange(1, run + 1) / run)
    scene.effect, scene.run, scene.dilution = size, run, 2.0


def long_run(scene: Scene) -> int:
    return min(scene.dice.randint(12, 30), scene.length // 2)


def end_on_excursion(scene: Scene, run: int, rank: int) -> None:
    """Turn the noise so that it ends on its own `rank`-th largest run, as when chance sets off an alert."""
    sums = np.convolve(scene.noise[scene.row], np.ones(run), mode="valid")
    end = int(np.argsort(-np.abs(sums))[rank - 1]) + run
    scene.noise = np.roll(scene.noise, -end, axis=1)
    scene.sizes = np.roll(scene.sizes, -end, axis=1)
    scene.run = run


def add_peaks(scene: Scene, size: float) -> int:
    """A peak at the same point of every cycle, the latest still going on. Returns how long it has lasted."""
    cadence, dice = scene.setting.cadence, scene.dice
    width = dice.randint(*cadence.peak_widths)
    run = dice.randint((width + 1) // 2, width)
    cycles_ago, phase = np.divmod(np.arange(scene.length) - (scene.length - run), cadence.cycle)
    unevenness = scene.by_difficulty(0.05, 0.1, 0.25, 0.15)
    heights = size * scene.rng.uniform(1 - unevenness, 1 + unevenness, 1 - cycles_ago[0])
    scene.move(np.where(phase < width, heights[-cycles_ago], 0.0))
    scene.run = run
    return run


def add_precedents(scene: Scene, size: float, run: int, reach: Breadth = "model") -> None:
    """Earlier bursts like the latest one, at irregular times, each of which passed."""
    dice = scene.dice
    slot = run + 2
    slots = (scene.length - run - 1) // slot
    wanted = max(scene.by_difficulty(5, 4, 2, 3), round(slots * scene.by_difficulty(0.3, 0.22, 0.08, 0.15)))
    likeness = scene.by_difficulty((1, 1.4), (0.9, 1.35), (0.75, 1.15), (0.85, 1.25))
    shape = np.zeros(scene.length)
    for number, place in enumerate(dice.sample(range(slots), min(wanted, slots))):
        start = place * slot + dice.randint(0, 1)
        sign = 1 if number < 2 else dice.choice((1, -1))
        shape[start : start + run] = sign * size * dice.uniform(*likeness)
    scene.move(shape, reach)


def thin_out(scene: Scene, run: int, errors: float) -> None:
    """Shrink the latest samples until their mean lies only `errors` standard errors from the usual level."""
    moved = float(np.abs((scene.noise + scene.signal)[scene.row, -run:].mean()))
    # At least eightfold, so that it is a collapse even where noise happened to hide the move.
    factor = max(8.0, run * (moved / errors) ** 2)
    usual = np.median(scene.sizes[scene.own_model], axis=1, keepdims=True)
    scene.sizes[scene.own_model, -run:] = usual / factor * scene.rng.uniform(0.9, 1, run)


def lose_inputs(scene: Scene, run: int) -> None:
    """The share of records with missing inputs jumps."""
    jump = scene.dice.uniform(*scene.by_difficulty((0.2, 0.55), (0.08, 0.25), (0.01, 0.04), (0.08, 0.3)))
    scene.missing[scene.own_model, -run:] += jump * scene.rng.uniform(0.85, 1.15, run)
    # Losing two fifths of the inputs counts as much as a shift of eight standard deviations.
    scene.damage, scene.run = 20 * jump, run


def freeze(scene: Scene, run: int) -> None:
    """A job repeats its last good value."""
    for part in (scene.noise, scene.signal):
        part[scene.segments, -run:] = part[scene.segments, -run - 1, None]
    scene.damage, scene.run = run / 2, run


def blank(scene: Scene, run: int, ago: int = 0) -> None:
    """All but one of `run` periods, ending `ago` periods back, have no value."""
    end = scene.length - ago
    gone = np.delete(np.arange(end - run, end), scene.dice.randrange(1, run - 2))
    scene.signal[scene.own_model, gone] = np.nan


def go_stale(scene: Scene) -> None:
    """Reporting stopped well before the question is asked."""
    lag = scene.dice.randint(*scene.by_difficulty((15, 30), (8, 15), (5, 7), (8, 15)))
    scene.times = scene.setting.cadence.times(scene.as_of, scene.length + lag)[: scene.length]
