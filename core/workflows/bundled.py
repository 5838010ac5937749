"""The recording that comes with Casebench: a language model's findings under both architectures."""

from pathlib import Path

from casebench.data import samples

FILE = Path(samples.__file__).with_name("recorded.json.xz")
RECORDED_CASES = "demo-recorded"
BY_A_MODEL = ("recorded-single-shot", "recorded-tool-using")
OFFLINE_PAIR = ("recorded-offline-single-shot", "recorded-offline-tool-using")
CONTROL = "recorded-offline-fixed-tools"
"""The offline analyst with the seven tools that take no question."""
RECORDED_RUNS = (*BY_A_MODEL, *OFFLINE_PAIR, CONTROL)
