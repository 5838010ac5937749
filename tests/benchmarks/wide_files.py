"""How the time to read a file grows with its columns: python tests/benchmarks/wide_files.py [COLUMNS ...]"""

import argparse
import time

import numpy as np
import pandas as pd

from casebench.data.sources import Upload, read_files

ROWS = 70


def files(columns):
    """Values such as 1.234 leave the decimal mark in doubt, which makes a column look at all the others."""
    values = np.random.default_rng(0).uniform(1, 9, (ROWS, columns))
    days = pd.date_range("2026-01-01", periods=ROWS, name="date")
    wide = pd.DataFrame(values, days, [f"metric_{n}" for n in range(columns)])
    long = wide.melt(var_name="metric", ignore_index=False)
    forms = {"wide": (wide, "%.3f"), "wide with units": (wide, "%.1f ms"), "long": (long, "%.3f")}
    return {shape: frame.to_csv(float_format=form).encode() for shape, (frame, form) in forms.items()}


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("columns", type=int, nargs="*", default=[600, 1200, 2400, 4800])
for columns in parser.parse_args().columns:
    for shape, content in files(columns).items():
        started = time.process_time()
        assert len(read_files([Upload("metrics.csv", content)]).series) == columns
        print(f"{columns:,} series, {shape}, {len(content) / 1e6:.1f} MB: {time.process_time() - started:.1f} CPU s")
