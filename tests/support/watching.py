"""A watch on a SQLite table, with a clock that a test can move."""

import sqlite3
from contextlib import closing

from casebench.core.store.series import load_world
from casebench.data import clock

SQL = '[[sources]]\nurl_env = "RISK_DB"\nsql = "select * from metrics"\n'
NOTIFY = '[[notify]]\nurl_env = "RISK_CHAT"\n'


class Watching:
    def __init__(self, workspace, store, folder, monkeypatch):
        self.workspace, self.store, self.folder, self.setenv = workspace, store, folder, monkeypatch.setenv
        self.file, self._ahead, now = folder / "watch.toml", 0, clock.now
        monkeypatch.setattr(clock, "now", lambda: now() + self._ahead)
        self.setenv("RISK_DB", f"sqlite:///{folder / 'risk.db'}")
        self.write(SQL)

    def write(self, *entries, top=""):
        self.file.write_text(f'dataset = "risk"\n{top}\n' + "\n".join(entries))

    def table(self, rows, name="metrics"):
        with closing(sqlite3.connect(self.folder / "risk.db")) as connection:
            rows.to_sql(name, connection, if_exists="replace", index=False)

    def wait(self, days):
        self._ahead += int(days * clock.DAY)

    def round(self, rows=None, days_later=0):
        self.wait(days_later)
        if rows is not None:
            self.table(rows)
        return self.workspace.watch(self.file)

    def series(self):
        return {tuple(key): series for key, series in load_world(self.store, "risk", "risk").by_key.items()}
