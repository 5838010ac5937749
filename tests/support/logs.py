"""Weekly files of a small prediction log."""

import numpy as np
import pandas as pd

MONDAY = pd.Timestamp("2026-01-05")


def log_csv(weeks, *, broken=False, rows=60):
    """`rows` loans a day in each of `weeks`. In a `broken` log the score says nothing."""
    days = np.repeat([7 * week + day for week in weeks for day in range(7)], rows)
    random = np.random.default_rng(int(days[0]))
    score = random.beta(2, 2, len(days))
    log = {
        "loan_id": days * rows + np.arange(len(days)) % rows,
        "scored_at": MONDAY + pd.to_timedelta(days, "D") + pd.Timedelta(hours=9),
        "score": score.round(4),
        "defaulted": (random.random(len(days)) < (1 - score if broken else score)).astype(int),
        "region": random.choice(["north", "south"], len(days)),
    }
    return pd.DataFrame(log).to_csv(index=False).encode()
