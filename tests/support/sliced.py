"""An imported dataset with dimensions, in which one slice goes wrong."""

from itertools import product

import numpy as np
import pandas as pd

START, ALERT_DAY = pd.Timestamp("2026-01-01"), 59
MARKUP = "<b>![x](y)</b>"
WHERE = {"region": "north", "sales_Channel": "web"}


def triage_slices(workspace):
    """The dataset and run `shop`, with one case, whose ID it returns. The region "later" appears only after it."""
    draws, rows = np.random.default_rng(0), []
    for day, region, channel in product(range(70), ("north", "south", MARKUP, "later"), ("web", "store", "phone")):
        if region != "later" or day > ALERT_DAY:
            rate = 0.2 if (region, channel) == ("north", "web") and day >= ALERT_DAY - 2 else 0.05
            rows.append((START + pd.Timedelta(days=day), region, channel, draws.binomial(2000, rate) / 2000, 2000))
    table = pd.DataFrame(rows, columns=["timestamp", *WHERE, "value", "sample_size"])
    alerts = pd.DataFrame({"timestamp": [START + pd.Timedelta(days=ALERT_DAY)]})
    workspace.triage(table, dataset="shop", alerts=alerts, dimensions=list(WHERE), monitored="checkout")
    [case_id] = workspace.cases("shop").case_id
    return case_id
