"""A fictional lender: eight models, watched daily for six months, with five incidents and one planned change."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from casebench.data.series import ALL, Floats

_DAYS = pd.date_range("2026-01-01", "2026-06-30")
_SEED = 2026
_WEEK = np.array([1.12, 1.08, 1.04, 1.02, 1.0, 0.88, 0.86])


class _Model(NamedTuple):
    owner: str
    volume: int
    auc: float
    mean_score: float
    segments: tuple[str, ...] = ()


class _Movement(NamedTuple):
    """Of a share of the usual value, reached over `ramp` days. Without `days` it lasts to the end."""

    model: str
    metric: str
    segment: str
    start: str
    share: float
    ramp: int = 1
    days: int | None = None


_MODELS = {
    "card_fraud": _Model("Fraud Strategy", 48_000, 0.93, 0.031, ("in_store", "online")),
    "card_limits": _Model("Card Risk", 5_200, 0.79, 0.22),
    "loan_origination": _Model("Consumer Credit", 3_100, 0.81, 0.14, ("broker", "direct")),
    "loan_pricing": _Model("Consumer Credit", 2_700, 0.76, 0.41),
    "mortgage_default": _Model("Secured Lending", 900, 0.85, 0.048),
    "collections_priority": _Model("Collections", 7_400, 0.74, 0.36),
    "income_estimate": _Model("Data Science", 4_300, 0.78, 0.52),
    "churn": _Model("Customer Insight", 12_500, 0.72, 0.18),
}
_MOVEMENTS = (
    # A new kind of online fraud, which the model sees less and less of.
    _Movement("card_fraud", "auc", "online", "2026-06-06", -0.14, ramp=25),
    _Movement("card_fraud", "auc", ALL, "2026-06-08", -0.07, ramp=23),
    _Movement("card_fraud", "mean_score", ALL, "2026-06-12", -0.25, ramp=19),
    # A broker's feed breaks, and is mended twelve days later.
    _Movement("loan_origination", "mean_score", "broker", "2026-04-07", 0.45, days=12),
    _Movement("loan_origination", "mean_score", ALL, "2026-04-07", 0.2, days=12),
    _Movement("loan_origination", "auc", "broker", "2026-04-09", -0.12, days=10),
    _Movement("loan_origination", "auc", ALL, "2026-04-09", -0.05, days=10),
    _Movement("mortgage_default", "mean_score", ALL, "2026-06-17", 0.22),
    _Movement("collections_priority", "volume", ALL, "2026-03-10", -0.6, days=3),
    _Movement("churn", "auc", ALL, "2026-05-11", -0.08, days=9),
    _Movement("churn", "mean_score", ALL, "2026-05-12", 0.15, days=8),
    _Movement("card_limits", "mean_score", ALL, "2026-05-04", 0.136),
)
_NOTES = [
    ("2026-04-06", "loan_origination", None, "note", None, "The broker portal moves to a new application form."),
    ("2026-05-04", "card_limits", "mean_score", "planned_change", 0.03, "Version 4 goes live, with rescaled scores."),
]


def lender_tables() -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """The metrics, and the events and rules by role."""
    random, frames = np.random.default_rng(_SEED), []
    for name, model in _MODELS.items():
        usual = {
            "volume": (model.volume * _WEEK[_DAYS.day_of_week], 0.025, 0),
            "auc": (np.array(model.auc), 0.006, 4),
            "mean_score": (np.array(model.mean_score), 0.015, 4),
        }
        for metric, (level, noise, digits) in usual.items():
            for segment in (ALL, *(model.segments if metric != "volume" else ())):
                shares = 1 + random.normal(0, noise, len(_DAYS)) + _moved(name, metric, segment)
                named = {"model": name, "metric": metric, "segment": segment}
                frames.append(pd.DataFrame({"timestamp": _DAYS, **named, "value": (level * shares).round(digits)}))
    events = pd.DataFrame(_NOTES, columns=["timestamp", "model", "metric", "kind", "expected_change", "text"])
    limits = [(name, "auc", model.owner, round(model.auc - 0.05, 2)) for name, model in _MODELS.items()]
    owners = [(name, None, model.owner, None) for name, model in _MODELS.items()]
    rules = pd.DataFrame([*owners, *limits], columns=["model", "metric", "owner", "lower"])
    return pd.concat(frames, ignore_index=True), {"events": events, "rules": rules}


def _moved(*key: str) -> Floats:
    shares = np.zeros(len(_DAYS))
    for movement in (each for each in _MOVEMENTS if each[:3] == key):
        day = (_DAYS - pd.Timestamp(movement.start)).days.to_numpy() + 1
        shares += movement.share * np.clip(day / movement.ramp, 0, 1) * (day <= (movement.days or len(_DAYS)))
    return shares
