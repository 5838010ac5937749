"""The files on the Data page, and what is kept of them while the page is drawn again."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from casebench.data.errors import InputError
from casebench.data.hashing import fingerprint
from casebench.data.sources import Upload

_Kept = TypeVar("_Kept")


@dataclass(frozen=True)
class ChosenFiles:
    """`main` are files of metrics, or a log. `further` are by their kind, such as events."""

    main: Sequence[UploadedFile]
    further: Mapping[str, UploadedFile]

    def key(self, control: str) -> str:
        """Other files start from clean controls."""
        kind = control.rpartition(".")[0]
        files = [self.further[kind]] if kind else self.main
        return f"{control}-{fingerprint([file.file_id for file in files])}"

    def given(self, control: str) -> Any:
        """From a control's state, since most are drawn after the reading that they describe. None if it is empty."""
        value = st.session_state.get(self.key(control))
        return None if value == [] else value


def upload_of(file: UploadedFile) -> Upload:
    return Upload(file.name, file.getvalue())


def kept(slot: str, inputs: object, work: Callable[[], _Kept]) -> _Kept:
    """`work` is done again only when `inputs` change, in which an uploaded file counts by its ID."""
    key = repr(inputs)
    if st.session_state.get(f"kept-{slot}", (None,))[0] != key:
        with st.spinner("Reading"):
            st.session_state[f"kept-{slot}"] = key, work()
    outcome: _Kept = st.session_state[f"kept-{slot}"][1]
    return outcome


def inputs_of(slot: str) -> object:
    return st.session_state[f"kept-{slot}"][0]


def attempt(slot: str, inputs: object, work: Callable[[], _Kept]) -> _Kept | InputError:
    """As `kept`, with a refusal for an outcome."""

    def outcome() -> _Kept | InputError:
        try:
            return work()
        except InputError as error:
            # Its frames would keep the whole table in memory.
            return error.with_traceback(None)

    return kept(slot, inputs, outcome)
