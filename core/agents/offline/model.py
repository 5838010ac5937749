"""The learned model: boosted decision trees that give the probability that a series' own movement is real.

`model.json` is written by `tests/training/fit.py`. A tree is a leaf's value, or `[feature, threshold, tree for a value
up to the threshold, tree for one above]`. The leaves add up to log odds.
"""

import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from casebench.core.agents.offline.features import FEATURES
from casebench.core.agents.offline.signals import chance

MODEL_FILE = "model.json"


class Trees:
    """All nodes lie in one table, so that one step takes every tree a level down. A leaf leads to itself."""

    def __init__(self, text: str) -> None:
        stored = json.loads(text)
        if stored["features"] != list(FEATURES):
            raise ValueError("The model was fitted on other features. Fit it again with `make model`.")
        nodes: list[Any] = list(stored["trees"])
        rows, depths = [], [0] * len(nodes)
        for place, node in enumerate(nodes):
            if isinstance(node, list):
                rows.append((node[0], node[1], len(nodes), 0.0))
                nodes += node[2:]
                depths += [depths[place] + 1] * 2
            else:
                rows.append((0, np.inf, place, node))
        self._feature, self._threshold, self._lower, self._value = map(np.array, zip(*rows, strict=True))
        self._roots, self._depth = np.arange(len(stored["trees"])), max(depths)

    def probability(self, row: Sequence[float]) -> float:
        given, at = np.array(row, dtype=np.float64), self._roots
        for _ in range(self._depth):
            at = self._lower[at] + (given[self._feature[at]] > self._threshold[at])
        return chance(float(self._value[at].sum()))


@cache
def model_text() -> str:
    return files(__package__).joinpath(MODEL_FILE).read_text(encoding="utf-8")


@cache
def shipped() -> Trees:
    return Trees(model_text())
