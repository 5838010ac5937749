"""Files that match a pattern. Each is read when it is new or has changed."""

import glob
from pathlib import Path

from casebench.data.errors import InputError
from casebench.data.sources.live.source import FetchContext, Fetched, LiveSource, Text
from casebench.data.wording import quoted

_OPEN_IN_EXCEL = "~$"


class FilesSource(LiveSource):
    files: Text

    @property
    def question(self) -> tuple[str, ...]:
        return (self.files,)

    @property
    def description(self) -> str:
        return f"Files {self.files}"

    def fetch(self, context: FetchContext) -> Fetched:
        """A file that cannot be read holds up no other, and is tried again each time."""
        pattern = str(Path(self.files).expanduser())
        # Unlike `Path.glob`, this takes an absolute pattern and leaves hidden files out.
        names = glob.glob(pattern, root_dir=context.folder, recursive=True)  # noqa: PTH207
        paths = {name: context.folder / name for name in names if not Path(name).name.startswith(_OPEN_IN_EXCEL)}
        states = {name: path.stat() for name, path in paths.items() if path.is_file()}
        if not states and not context.memory:
            raise InputError(f"No file matches {quoted(self.files)}. A relative path starts at the watch file.")
        readings, problems, seen = [], [], {}
        for name in sorted(states, key=lambda name: (states[name].st_mtime_ns, name)):
            stamp = [states[name].st_size, states[name].st_mtime_ns]
            try:
                if context.memory.get("seen", {}).get(name) != stamp:
                    readings.append(context.read(paths[name], self.reading))
                seen[name] = stamp
            except InputError as error:
                problems.append(str(error))
        return Fetched(readings, {"seen": seen}, problems)
