"""Reading a prediction log with the options that its dataset remembers for its model."""

from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any

from casebench.core.domain.datasets import Dataset, Remembered, RememberedLog
from casebench.core.support.names import check_options
from casebench.core.workflows.looking import look_at, rereadable
from casebench.core.workflows.remembering import Options, RememberedReading, as_before, explained, forgetting, stem_of
from casebench.data.errors import InputError
from casebench.data.sources import ImportOptions, Note, Reading, Source
from casebench.data.sources.continuing import undated
from casebench.data.sources.log_guesses import guess_log_options, named_like_log
from casebench.data.sources.predictions import PredictionLog, log_columns, read_predictions
from casebench.data.terms import passing
from casebench.data.wording import quoted

_OPTIONS = [each.name for each in fields(PredictionLog) if each.name not in ("file", "reference")]
_KEPT = [name for name in _OPTIONS if name not in ("targets", "dimensions", "score", "monitored")]
_COLUMNS = ("prediction", "time", "segment", "id")
_RIVALS = {"window_rows": ("time", "every"), "time": ("window_rows",), "every": ("window_rows",)}


def read_log(file: Source, reference: Source, options: Mapping[str, Any], into: Dataset | None = None) -> Reading:
    """`options` are those of `PredictionLog`, and `forget`. What is not given comes from the model's last log."""
    check_options(options, [*_OPTIONS, "forget"])
    given = {name: value for name, value in options.items() if value is not None}
    forgotten = forgetting(given.pop("forget", ()), [*_KEPT, "monitored"])
    said = {("prediction" if name == "score" else name): value for name, value in given.items()}
    remembered = into.remembered if into else Remembered()
    file = rereadable(file) if remembered.logs else file
    recalled = recall_log(remembered, file, given.get("monitored"), borrow="prediction" not in said)
    kept = _not_overruled(recalled, said, forgotten)
    used, notes = dict(kept), list[Note]()
    if kept:
        reference = rereadable(reference)
        given |= {"targets": rereadable(given["targets"])} if "targets" in given else {}
        used = _fitted(kept, given, [file, reference, *filter(None, [given.get("targets")])], notes)
    try:
        log = PredictionLog(file, reference, **used, **given)
        reading = read_predictions(log, into.dimensions if into else ())
    except InputError as error:
        raise explained(error, used) from None
    after = {name: value for name, value in (kept | said).items() if name in _KEPT}
    stem = stem_of(file) or ""
    models = {stem: used["monitored"]} if "monitored" in used else {}
    last = RememberedLog(undated(stem), after, stem_of(reference) or "")
    return RememberedReading.of(reading, Remembered(logs={log.model: last}), models, [*as_before(used), *notes])


def recall_log(remembered: Remembered, file: Source, model: str | None = None, *, borrow: bool = True) -> Options:
    """The options of the model's last log, with `monitored` if only the file's name says which model that is.

    A file of unknown name may `borrow` those of the last log whose predictions it has, but never that log's model.
    """
    if model and model.strip() in remembered.logs:
        return dict(remembered.logs[model.strip()].options)
    stem, latest = stem_of(file) or "", list(remembered.logs.items())[::-1]
    for name, log in latest:
        if not model and undated(stem) in (log.file, undated(name)):
            return dict(log.options) | ({} if undated(name) == undated(stem) else {"monitored": name})
    for _, log in latest if borrow else ():
        if _has(_columns(file, None), log.options.get("prediction")):
            return dict(log.options)
    return {}


def seems_a_log(file: Source, remembered: Remembered) -> bool:
    """By how a file of its name was last read, else by its columns, if it also has many rows a day."""
    if recall_log(remembered, file, borrow=False):
        return True
    if undated(stem_of(file) or "") in remembered.files or not named_like_log(_columns(file, None)):
        return False
    return suggest_log(file, Remembered()).get("every", "day") in ("hour", "day")


def suggest_log(file: Source, remembered: Remembered, model: str | None = None, encoding: str | None = None) -> Options:
    """What a form starts from: the options of the model's last log, else those of one like it, else a guess."""
    if recalled := recall_log(remembered, file, model, borrow=False):
        return recalled
    look = look_at(file, ImportOptions(encoding=encoding), "predictions")
    guess, borrowed = guess_log_options(look.table) if look else {}, recall_log(remembered, file)
    alike = all(_has(_columns(file, encoding), borrowed[name]) for name in (*_COLUMNS, "target") if name in borrowed)
    return borrowed if borrowed and alike and guess.get("task") in (None, borrowed.get("task", "binary")) else guess


def _not_overruled(recalled: Options, said: Options, forgotten: set[str]) -> Options:
    gone = forgotten | said.keys() | {rival for name in said for rival in _RIVALS.get(name, ())}
    if said.get("task", "binary") != "binary":
        gone.add("score_direction")
    if "time" in gone - said.keys() or "every" in gone - said.keys():
        gone |= {"time", "every"}
    return {name: value for name, value in recalled.items() if name not in gone}


def _fitted(kept: Options, given: Options, files: list[Source], notes: list[Note]) -> Options:
    """`files` begins with the log. A target may be in any of them."""
    used = dict(kept)
    if "encoding" in used and not _encoding_suits(used["encoding"], files, notes):
        del used["encoding"]
    columns = [_columns(file, (used | given).get("encoding")) for file in files]
    absent = [name for name in _COLUMNS if name in used and columns[0] and not _has(columns[0], used[name])]
    if "target" in used and all(columns) and not any(_has(each, used["target"]) for each in columns):
        absent.append("target")
    if "time" in absent:
        absent.append("every")
    return {name: value for name, value in used.items() if name not in absent}


def _encoding_suits(encoding: str, files: list[Source], notes: list[Note]) -> bool:
    looks = [look_at(file, ImportOptions(), "predictions") for file in files]
    wanted = any(look is None or look.needs_encoding for look in looks)
    if wanted and (harmed := [look.table.file for look in looks if look and look.needs_unicode]):
        remedy = f"save all the files as UTF-8, or {passing('encoding', quoted(encoding))} to use it anyway"
        notes.append(Note("warning", f"{harmed[0]} is Unicode, so the encoding of last time was left out; {remedy}"))
        return False
    return wanted


def _columns(file: Source, encoding: str | None) -> tuple[str, ...]:
    """None of a file that cannot be read; reading it says why."""
    try:
        return log_columns(file, encoding)
    except InputError:
        return ()


def _has(columns: Collection[str], name: str | None) -> bool:
    return " ".join((name or "").split()).casefold() in {column.casefold() for column in columns}
