"""What Python and the pages call the options and actions that messages name."""

from casebench.core.domain.spec import RUN_OPTIONS
from casebench.data.terms import Example, Terms

CONTROLS: dict[str | tuple[str, Example], str] = {
    **{name: str(declared.title) for name, declared in RUN_OPTIONS.items()},
    "dataset": "Dataset",
    "seed": "Seed",
    "resume": "Resume the run",
    "retry_failed": "Retry failed cases",
    "monitored": "Model name",
    "sheet": "Sheet",
    "timezone": "Time zone",
    "decimal": "Decimal mark",
    "columns": "Columns",
    "dimensions": "Dimensions",
    "encoding": "Encoding",
    "fiscal_year_start": "Fiscal year starts in",
    "forget": "Forget earlier settings",
    "holds": "The file holds",
    ("holds", "metrics"): "Metrics",
    ("holds", "log"): "Single predictions",
    "task": "Kind of model",
    "prediction": "Prediction",
    "score": "Prediction",
    "score_direction": "Positive outcomes have",
    "reference": "Reference",
    "target": "Target",
    "targets": "Late targets",
    "id": "ID",
    "time": "Time",
    "every": "Window",
    "window_rows": "Rows in a window",
    "segment": "Segment",
    "day_first": "Date order",
    ("day_first", True): "Day first",
    ("day_first", False): "Month first",
    ("cases", "latest"): "At each series' last point",
    "events": "Release notes",
    "rules": "Rules",
    "alerts": "Alerts",
    "labels": "Known incidents",
    "due": "Due date",
    "ticket": "Ticket link",
    "until": "Accept until",
}
"""The labels of the pages' controls, by option, or by option and value."""

_METHODS = {"import": "import_files", "record verify": "verify", "delete run": "delete_run"}
_METHODS |= {"import-predictions": "import_predictions", "undo-import": "undo_import"}
_METHODS |= {name: name for name in ("generate", "run", "certify", "restore", "configure")}
_METHODS |= {f"export {name}": name for name in ("cases", "incidents", "findings", "decisions")}
_PAGES = {"import": "Data", "generate": "Data", "run": "Runs", "runs": "Runs", "certify": "Release"}
_PAGES |= {
    "export cases": "Queue",
    "export incidents": "Queue",
    "export findings": "Queue",
    "regression add": "Failures",
}
_PAGES |= {"undo-import": "Data"}
_PAGES |= {"export decisions": "Decisions", "record verify": "Decisions"}


def further_columns(kind: str) -> str:
    """The heading of the controls that map the columns of events, alerts, labels or rules."""
    return f"Columns of the {CONTROLS[kind].lower()}"


class _Python(Terms):
    def option(self, name: str, value: Example) -> str:
        if isinstance(value, str) and (value.isdigit() or value.startswith(("'", '"'))):
            return f"{name}={value}"
        return name if value is None else f"{name}={dict([value]) if isinstance(value, tuple) else value!r}"

    def action(self, command: str) -> str:
        return f"Workspace.{_METHODS[command]}()" if command in _METHODS else super().action(command)


class _Page(Terms):
    def option(self, name: str, value: Example) -> str:
        label = CONTROLS.get((name, value)) or CONTROLS.get(name)
        if label and isinstance(value, str) and value.startswith(("'", '"')):
            return f"“{label}” to {value}"
        return f"“{label}”" if label else super().option(name, value)

    def passing(self, name: str, value: Example) -> str:
        if isinstance(value, tuple):
            kind, _, role = value[0].rpartition(".")
            heading = further_columns(kind) if kind else CONTROLS[name]
            return f"choose the {role.replace('_', ' ')} column under “{heading}”"
        return f"{'choose' if (name, value) in CONTROLS else 'set'} {self.option(name, value)}"

    def action(self, command: str) -> str:
        if command == "import-predictions":
            return f"“{CONTROLS['holds', 'log']}” under “{CONTROLS['holds']}”"
        return f"the {_PAGES[command]} page" if command in _PAGES else super().action(command)


PYTHON, PAGE_TERMS = _Python(), _Page()
