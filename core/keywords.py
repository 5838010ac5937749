"""The further keywords of `Workspace`'s methods. They are named as the commands' options, and None is the default."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, TypedDict

import pandas as pd

from casebench.core.agents.architectures import Architecture
from casebench.data.errors import InputError
from casebench.evidence.items import Kind

File = str | Path
Table = File | pd.DataFrame


class ImportKeywords(TypedDict, total=False):
    events: Table | None
    alerts: Table | None
    labels: Table | None
    rules: Table | None
    monitored: str | None
    timezone: str | None
    day_first: bool | None
    decimal: Literal[".", ","] | None
    columns: Mapping[str, str] | None
    sheet: str | None


class PredictionKeywords(TypedDict, total=False):
    target: str | None
    targets: File | None
    id: str | None
    window_rows: int | None
    time: str | None
    every: str | None
    segment: str | None
    monitored: str | None


class RunKeywords(TypedDict, total=False):
    architecture: Architecture | None
    provider: str | None
    model: str | None
    base_url: str | None
    prompt: File | None
    review_agent: Literal["same", "offline", "none"] | None
    review_model: str | None
    tool_budget: int | None
    withheld: Kind | Sequence[Kind] | None
    faults: float | None
    fault_seed: int | None
    trials: int | None
    limit: int | None
    regression: bool | None
    anomaly_confidence: float | None
    dismissal_confidence: float | None
    certificate: str | None
    audit_share: float | None


def check_keywords(given: Mapping[str, object], known: type) -> None:
    if unknown := [name for name in given if name not in known.__annotations__]:
        raise InputError(f'There is no option "{unknown[0]}". Choose from: {", ".join(known.__annotations__)}.')
