"""The rules that carry out an edit of a model's owner or limits, and change nothing else."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from casebench.data.errors import InputError
from casebench.data.series import Rule, Scope, SeriesKey, World


@dataclass(frozen=True)
class LimitEdit:
    lower: float | None = None
    upper: float | None = None
    warn_lower: float | None = None
    warn_upper: float | None = None
    periods: int = 1
    better: Literal["higher", "lower"] | None = None

    @classmethod
    def of(cls, rule: Rule | None) -> "LimitEdit":
        return cls(*(getattr(rule, name) for name in cls.__annotations__)) if rule else cls()


def rule_with_limits(world: World, scope: Scope, limits: LimitEdit) -> Rule:
    ordered = {
        "lower limit": limits.lower,
        "lower warning": limits.warn_lower,
        "upper warning": limits.warn_upper,
        "upper limit": limits.upper,
    }
    given = [(name, value) for name, value in ordered.items() if value is not None]
    if not all(math.isfinite(value) for _, value in given) or limits.periods < 1:
        raise InputError("A limit is a number, and at least one value must be past it.")
    for (below, low), (above, high) in pairwise(given):
        if low > high:
            raise InputError(f"The {below}, {low:g}, is above the {above}, {high:g}.")
    owner = next((rule.owner for rule in world.rules if rule.scope == scope), None)
    return Rule(scope, owner, **vars(limits))


def rules_with_owner(world: World, model: str, owner: str) -> list[Rule]:
    """`world` holds that model's series. A rule for a metric of every model outranks one for all of this model."""
    rules = {rule.scope: replace(rule, owner=owner) for rule in world.rules if rule.scope.model == model and rule.owner}
    whole = next((rule for rule in world.rules if rule.scope == Scope(model)), Rule(Scope(model)))
    rules[whole.scope] = replace(whole, owner=owner)
    for key in world.by_key:
        after = replace(world, rules=tuple(({rule.scope: rule for rule in world.rules} | rules).values()))
        if _terms(after, key) != (owner, _terms(world, key)[1]):
            rules[Scope(*key)] = Rule(Scope(*key), owner, **vars(_terms(world, key)[1]))
    return list(rules.values())


def _terms(world: World, key: SeriesKey) -> tuple[str, LimitEdit]:
    return world.owner_of(key), LimitEdit.of(world.rule_for(key))
