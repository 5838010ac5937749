"""How to make one kind of case, or a pair of twins."""

from collections.abc import Callable
from dataclasses import dataclass

from casebench.data.mechanisms import Mechanism
from casebench.data.synthetic.scene import Scene
from casebench.data.synthetic.setting import Needs


@dataclass(frozen=True)
class Recipe:
    scenario: str
    mechanisms: tuple[Mechanism, ...]
    apply: Callable[[Scene], None]
    needs: Needs = Needs.NOTHING
    injected: bool = False


Group = tuple[Recipe, ...]
"""One case, or two twins, made from one seed."""


def twins(
    story: Callable[[Scene, bool], None],
    harmful: tuple[Mechanism, ...],
    harmless: tuple[Mechanism, ...],
    needs: Needs = Needs.NOTHING,
    scenario: str | None = None,
) -> Group:
    """`story(scene, harmful)` told both ways. Each twin's scenario is its mechanism unless one is named."""
    return (
        Recipe(scenario or harmful[0], harmful, lambda scene: story(scene, True), needs),
        Recipe(scenario or harmless[0], harmless, lambda scene: story(scene, False), needs),
    )
