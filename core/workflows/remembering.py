"""What a dataset remembers of how its files were read, and reading next week's files by that."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import PurePath
from typing import Any

from casebench.core.domain.datasets import Dataset, Remembered
from casebench.core.support.names import check_options
from casebench.core.workflows.looking import FirstLook, has_sheet, look_at, rereadable
from casebench.data.errors import InputError
from casebench.data.sources import Data, ImportOptions, Note, Reading, Upload, read_files
from casebench.data.sources.continuing import undated
from casebench.data.sources.merge import together
from casebench.data.terms import option
from casebench.data.wording import quoted

FURTHER_FILES = ("events", "alerts", "labels", "rules")
EVERYTHING = "all"
# The dataset's series say what its dimensions are, and a model's name belongs to one kind of file.
_KEPT = tuple(name for name in ImportOptions.__annotations__ if name not in ("dimensions", "monitored"))
_MOST_FILES = 100
Options = dict[str, Any]


@dataclass(frozen=True)
class RememberedReading(Reading):
    """A reading that hands its dataset something to remember."""

    remembered: Remembered = field(default_factory=Remembered)
    recalled_models: Mapping[str, str] = field(default_factory=dict)
    """By a file's stem, the model that it went to because an earlier file of that name did."""

    @classmethod
    def of(
        cls, reading: Reading, remembered: Remembered, models: Mapping[str, str], notes: Sequence[Note]
    ) -> "RememberedReading":
        own = {each.name: getattr(reading, each.name) for each in fields(Reading)}
        own["notes"] = (*notes, *reading.notes)
        return cls(**own, remembered=remembered, recalled_models=models)


def read_import(files: Sequence[Data], options: Mapping[str, Any], into: Dataset | None = None) -> Reading:
    """`options` names the further files, and says how to read them all. None is one that was not given.

    What is not given comes from what the dataset remembers, except for the options that `forget` names.
    """
    check_options(options, [*FURTHER_FILES, *ImportOptions.__annotations__, "forget"])
    given = {name: value for name, value in options.items() if value is not None}
    further = {role: given.pop(role) for role in FURTHER_FILES if role in given}
    before = into.remembered if into else Remembered()
    forgotten = forgetting(given.pop("forget", ()), [*_KEPT, "monitored"], before.options.get("columns", {}))
    kept = _not_overruled(before.options, given, forgotten)
    models = {} if "monitored" in forgotten or "monitored" in given else before.models
    sources = [*(("metrics", file) for file in files), *further.items()]
    fitted = [_fitted(kind, source, kept, given, models, before.files) for kind, source in sources]
    used = _merged(*(each.options for each in fitted))
    try:
        reading = _read(fitted, given, into)
    except InputError as error:
        raise explained(error, used) from None
    stems = [stem for file in files if (stem := stem_of(file)) is not None]
    names = list(dict.fromkeys([*map(undated, stems), *before.files]))[:_MOST_FILES]
    after = Remembered(_to_keep(kept, given, bool(files)), _models_after(before, stems, given, forgotten), files=names)
    recalled = {stem_of(each.source) or "": each.options["monitored"] for each in fitted if "monitored" in each.options}
    return RememberedReading.of(reading, after, recalled, as_before(used))


def usual_dataset(datasets: Sequence[Dataset], files: Sequence[Data]) -> Dataset | None:
    """The one that last took a file of such a name."""
    names = {undated(stem) for file in files if (stem := stem_of(file)) is not None}
    held = ((each, each.remembered) for each in datasets)
    took = [each for each, known in held if names & {*known.files, *(log.file for log in known.logs.values())}]
    return max(took, key=lambda each: each.updated_at, default=None)


def stem_of(source: Data) -> str | None:
    """None for what has no name."""
    if not isinstance(source, str | PurePath | Upload):
        return None
    return PurePath(PurePath(source.name if isinstance(source, Upload) else source).name.removesuffix(".gz")).stem


def forgetting(names: Collection[str], options: Sequence[str], roles: Collection[str] = ()) -> set[str]:
    """The options and roles that `forget` names, also as the flags that they are."""
    flags = {"column": "columns", "month_first": "day_first", "score": "prediction"}
    found = {name.lstrip("-").replace("-", "_") for name in ([names] if isinstance(names, str) else names)}
    found = {flags.get(name, name) for name in found}
    if unknown := sorted(found - {*options, *roles, EVERYTHING}):
        choices = ", ".join([*options, *roles, EVERYTHING])
        raise InputError(f"{option('forget')}: {quoted(unknown[0])} is not remembered; choose from {choices}")
    return set(options) if EVERYTHING in found else found


def as_before(used: Mapping[str, Any]) -> list[Note]:
    remedy = f"give another value, or clear one with {option('forget', 'NAME')}"
    return [Note("assumed", f"As in an earlier import: {_in_words(used)}; {remedy}")] if used else []


def explained(error: InputError, used: Mapping[str, Any]) -> InputError:
    """An option that was not typed this time may be the cause."""
    if used:
        remedy = f"{option('forget', EVERYTHING)} reads it afresh"
        error.args = (
            f"{str(error).rstrip('.')}. It was read as in an earlier import, with {_in_words(used)}; {remedy}.",
        )
    return error


def _in_words(used: Mapping[str, Any]) -> str:
    def words(name: str, value: Any) -> str:
        if name == "columns":
            roles = {role.replace("_", " ").replace(".", "' "): column for role, column in value.items()}
            return ", ".join(f"{role} from {quoted(c) if c else 'no column'}" for role, c in roles.items())
        return option(name, value) if isinstance(value, bool) else f"{option(name)} {quoted(str(value))}"

    return ", ".join(words(name, value) for name, value in used.items())


@dataclass(frozen=True)
class _Fitted:
    """A file, with those of the remembered options that suit it."""

    kind: str
    source: Data
    options: Options


def _not_overruled(remembered: Options, given: Options, forgotten: set[str]) -> Options:
    """A column that is given another part loses its remembered one."""
    kept = {name: remembered[name] for name in _KEPT if name in remembered.keys() - forgotten - given.keys()}
    chosen, split = given.get("columns", {}), given.get("dimensions", ())
    taken = {(_kind_of(role), name.casefold()) for role, name in chosen.items() if name}
    taken |= {("metrics", name.casefold()) for name in ([split] if isinstance(split, str) else split)}
    columns = {
        role: name
        for role, name in remembered.get("columns", {}).items()
        if not (forgotten & {role, "columns"} or role in chosen or (_kind_of(role), name.casefold()) in taken)
    }
    return _merged(kept | {"columns": columns})


def _kind_of(role: str) -> str:
    """The kind of file that a key of `columns` speaks of."""
    return role.rpartition(".")[0] or "metrics"


def _merged(*layers: Mapping[str, Any]) -> Options:
    columns = {role: name for layer in layers for role, name in layer.get("columns", {}).items()}
    plain = {name: value for layer in layers for name, value in layer.items() if name != "columns"}
    return plain | ({"columns": columns} if columns else {})


def _fitted(
    kind: str, source: Data, kept: Options, given: Options, models: Mapping[str, str], known: Collection[str]
) -> _Fitted:
    columns = {role: name for role, name in kept.get("columns", {}).items() if _kind_of(role) == kind}
    options = {name: value for name, value in kept.items() if name != "columns"}
    if kind != "metrics":
        options.pop("sheet", None)
    elif (stem := stem_of(source)) is not None and undated(stem) in models:
        options["monitored"] = models[undated(stem)]
    if not (columns or options.keys() & {"sheet", "encoding"}):
        return _Fitted(kind, source, options)
    source = rereadable(source)

    def look(**others: Any) -> FirstLook | None:
        return look_at(source, ImportOptions(**_merged(options, {"columns": columns}, given) | others), kind)

    if "sheet" in options and not has_sheet(source, options["sheet"]):
        del options["sheet"]
    if "encoding" in options and (seen := look(encoding=None)) and not seen.needs_encoding:
        del options["encoding"]
    if columns and (seen := look()):
        columns = {role: name for role, name in columns.items() if not name or seen.has(name)}
        # A value column lets a log be averaged. That was asked for the files of a known name, and for no others.
        if "value" in columns and undated(stem_of(source) or "") not in known and stem_of(source) and seen.is_log:
            del columns["value"]
    return _Fitted(kind, source, _merged(options, {"columns": columns}))


def _read(fitted: Sequence[_Fitted], given: Options, into: Dataset | None) -> Reading:
    """Metrics files that take different options are read apart, and so is a further file with another encoding."""
    groups: list[list[_Fitted]] = []
    for file in fitted:
        if (group := next((each for each in groups if _suits(file, each[0])), None)) is None:
            groups.append(group := [])
        group.append(file)
    readings, dimensions, apart = [], into.dimensions if into else [], into.apart if into else []
    for group in groups or [[]]:
        metrics = [each.source for each in group if each.kind == "metrics"]
        further = {each.kind: each.source for each in group if each.kind != "metrics"}
        options = ImportOptions(**_merged(*(each.options for each in group), given))
        readings.append(read_files(metrics, **further, options=options, usual_dimensions=dimensions, usual_apart=apart))
        dimensions = list(dict.fromkeys([*dimensions, *(name for c in readings[-1].cubes for name in c.dimensions)]))
    return together(readings)


def _suits(file: _Fitted, first: _Fitted) -> bool:
    if file.kind == "metrics":
        return file.options == first.options
    return file.options.get("encoding") == first.options.get("encoding")


def _to_keep(kept: Options, given: Options, with_metrics: bool) -> Options:
    """How release notes alone were read says nothing of the next metrics."""
    return _merged(kept, {name: given[name] for name in (_KEPT if with_metrics else ["columns"]) if name in given})


def _models_after(before: Remembered, stems: Sequence[str], given: Options, forgotten: set[str]) -> dict[str, str]:
    names = set(map(undated, stems))
    others = {name: model for name, model in before.models.items() if not (name in names and "monitored" in forgotten)}
    model: str = given.get("monitored", "")
    return others | dict.fromkeys(sorted(names) if model else (), model)
