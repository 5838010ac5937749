"""How models stand, and edits of their owners and limits."""

import numpy as np
import pandas as pd
import pytest

from casebench import InputError
from casebench.core.portfolio.health import model_world, portfolio_health
from casebench.core.portfolio.limits import breach_spans, limit_state
from casebench.core.portfolio.rules import LimitEdit, rules_with_owner
from casebench.core.render.health import rounded
from casebench.core.review.incidents import list_incidents
from casebench.core.workflows.models import rule_changes, set_limits, set_owner
from casebench.data import clock
from casebench.data.rhythm import rhythm_of
from casebench.data.series import Rule, Scope, Series, SeriesKey, World
from support.portfolio import portfolio
from support.workspaces import day

ERROR = SeriesKey("fraud", "error")


def daily(*values, key=ERROR):
    return Series(key, np.arange(len(values)) * clock.DAY, np.array(values, dtype=float))


def health(store):
    return portfolio_health(store, "triage", list_incidents(store, "triage"))


def test_the_worst_model_comes_first_and_each_says_how_it_stands(workspace, store):
    series = [(model, "error") for model in ("calm", "limit", "moving", "stopped")] + [("calm", "roc_auc")]
    rows = portfolio(60, ("limit", "error", 55, None, -12), ("moving", "error", 55, None, 12), series=series)
    rows = rows[~((rows.model == "stopped") | (rows.metric == "roc_auc")) | (rows.timestamp < day(57))]
    workspace.triage(rows, rules=pd.DataFrame({"metric": ["error"], "lower": [95]}))

    limit, moving, stopped, calm = models = health(store)

    assert [each.model for each in models] == ["limit", "moving", "stopped", "calm"]
    assert [(each.worst.state, each.worst.trend) for each in (limit, moving, calm)] == [
        ("past_limit", "falling"),
        ("within", "rising"),
        ("within", "steady"),
    ]
    assert limit.worst.value == rows[rows.model == "limit"].value.iloc[-1] and len(moving.waiting) == 1
    assert (stopped.late, calm.late, limit.labels_at) == (True, False, None)
    assert [clock.readable(each) for each in (calm.data_at, calm.labels_at)] == [day(59), day(56)]


def test_a_long_history_shows_its_very_last_value(workspace, store):
    times = pd.date_range("2026-01-01", periods=2049, freq="h")
    workspace.import_files(
        pd.DataFrame({"timestamp": times, "load": [1.0] * 2048 + [7.0]}), dataset="long", cases="latest"
    )

    [model] = portfolio_health(store, "long", [])

    assert (model.worst.value, model.worst.trend, len(model.worst.recent)) == (7.0, "steady", 40)


@pytest.mark.parametrize(
    ("values", "state"), [((5, 5), "within"), ((5, 8.5), "warning"), ((5, 11), "warning"), ((11, 11), "past_limit")]
)
def test_a_limit_counts_once_it_has_been_crossed_for_its_periods(values, state):
    assert limit_state(daily(*values), Rule(Scope(), upper=10, warn_upper=8, periods=2)) == state


def test_a_short_return_does_not_end_a_breach():
    series = daily(5, 11, 5, 13, 5, 5, 5, 5, 5, -1, 5, 12, 12)

    found = breach_spans(series, Rule(Scope(), lower=0, upper=10))

    assert [(each.start // clock.DAY, each.length // clock.DAY, each.values, each.worst) for each in found] == [
        (1, 3, 2, 13),
        (9, 1, 1, -1),
        (11, 2, 2, 12),
    ]
    assert [each.back is None for each in found] == [False, False, True]


@pytest.mark.parametrize(
    ("times", "usual", "missed"),
    [
        (pd.date_range("2026-01-01", periods=60), 1, 2),
        (pd.bdate_range("2026-01-01", periods=60), 4, 5),
        (pd.date_range("2026-01-01", periods=12, freq="MS"), 31, 59),
    ],
)
def test_weekends_and_long_months_are_no_gap_and_a_missed_value_is(times, usual, missed):
    assert usual < rhythm_of(times.as_unit("us").asi8).overdue_after / clock.DAY < missed


@pytest.mark.parametrize(
    ("value", "written"),
    [(0.87996, "0.87996"), (0.8623, "0.862"), (0.0000462, "0.0000462"), (53313.4, "53,313"), (-2.0, "−2"), (0.0, "0")],
)
def test_a_value_is_rounded_but_never_onto_its_limit(value, written):
    assert rounded(value, Rule(Scope(), lower=0.88)) == written


def test_a_new_owner_changes_no_limit_and_no_other_model():
    keys = [ERROR, SeriesKey("fraud", "delay"), SeriesKey("fraud", "error", "north")]
    rules = (
        Rule(Scope(), upper=9),
        Rule(Scope(metric="error"), "Everyone", lower=1),
        Rule(Scope(*keys[2]), "North", 2),
    )
    world = World("w", tuple(daily(5, key=key) for key in keys), rules=rules)

    after = World("w", world.series, rules=(*rules, *rules_with_owner(world, "fraud", "Card Risk")))

    assert {after.owner_of(key) for key in keys} == {"Card Risk"}
    assert [LimitEdit.of(after.rule_for(key)) for key in keys] == [LimitEdit.of(world.rule_for(key)) for key in keys]
    assert after.owner_of(SeriesKey("churn", "error")) == "Everyone"


def test_edits_go_on_the_record_open_cases_and_outlast_the_next_import(workspace, store):
    workspace.triage(portfolio(40))
    set_owner(store, "triage", "fraud", "Card Risk", "A. Reviewer")
    set_limits(store, "triage", ERROR, LimitEdit(upper=90), "A. Reviewer", "Agreed in committee.")
    workspace.triage(portfolio(45))

    worst = health(store)[0]
    assert (worst.model, worst.worst.state, worst.owners) == ("fraud", "past_limit", ("Card Risk",))
    assert {each.owner for each in worst.waiting} == {"Card Risk"}
    assert [each.change for each in rule_changes(store, "triage")] == [
        "Owner: Unassigned became Card Risk.",
        "Limits of error: none became at most 90.",
    ]
    for limits, reason, message in (
        (LimitEdit(lower=5, warn_lower=4), "Why", "lower limit, 5, is above the lower warning, 4"),
        (LimitEdit(upper=80), " ", "needs a reason"),
        (LimitEdit(upper=90), "Why", "already"),
    ):
        with pytest.raises(InputError, match=message):
            set_limits(store, "triage", ERROR, limits, "A. Reviewer", reason)
    assert model_world(store, "triage", "fraud").rule_for(ERROR).upper == 90 and workspace.verify()["entries"] == 2
