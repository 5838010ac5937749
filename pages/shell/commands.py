"""Commands to paste into a terminal. Each names this workspace, and is complete."""

import streamlit as st

from casebench.core.domain.spec import RunSpec
from casebench.core.render.command import run_command_line
from casebench.core.runs.plan import Mode
from casebench.core.workflows.workspace import Store


def run_command(store: Store, name: str, dataset: str, spec: RunSpec, mode: Mode = "start") -> None:
    st.code(run_command_line(store.folder, name, dataset, spec, mode), language=None, wrap_lines=True)
