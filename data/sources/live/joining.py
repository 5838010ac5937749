"""Several readings as one import."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from casebench.data.series import World
from casebench.data.sources.merge import merge_world
from casebench.data.sources.records import Reading

Name = TypeVar("Name")


def joined(dataset: str, readings: Sequence[Reading]) -> Reading:
    """As if they were imported in turn, so a later value replaces an earlier one."""
    if len(readings) == 1:
        return readings[0]
    world: World | None = None
    for reading in readings:
        world, _ = merge_world(dataset, world, reading)
    assert world is not None
    return replace(
        readings[-1],
        series=world.series,
        cubes=world.cubes,
        timezone=world.timezone,
        notes=tuple(dict.fromkeys(note for reading in readings for note in reading.notes)),
        layouts=tuple(layout for reading in readings for layout in reading.layouts),
        stems=frozenset().union(*(reading.stems for reading in readings)),
    )


def sharing_models(readings: dict[Name, Reading]) -> list[list[Name]]:
    """Readings of one model must be imported together, or the series of the later one would seem to have stopped."""
    groups: list[tuple[set[str], list[Name]]] = []
    for name, reading in readings.items():
        models = {one.key.model for one in reading.series}
        near = [group for group in groups if group[0] & models]
        groups = [group for group in groups if not group[0] & models]
        groups.append((models.union(*(each for each, _ in near)), [*(n for _, names in near for n in names), name]))
    return [names for _, names in groups]
