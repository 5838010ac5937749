"""A workspace that is built once, by a fixture of a wide scope, and copied for each test."""

import shutil

from casebench import Workspace
from casebench.core.store.workspace import open_store

_UNUSED = "SELECT NOT EXISTS (FROM work.datasets) AND NOT EXISTS (FROM record.entries)"


class Template:
    def __init__(self, folder):
        self.store = open_store(folder)
        self.workspace = Workspace(folder)

    def copy_to(self, store):
        with store.both() as cursor:
            assert cursor.execute(_UNUSED).fetchone()[0], "This fixture replaces the workspace, so ask for it first."
        shutil.copytree(self.store.folder, store.folder, dirs_exist_ok=True)
        return store
