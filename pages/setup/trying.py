"""The button that does what a page recommends: a new run like the one on screen, with some settings changed."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from casebench.core.domain.runs import Run
from casebench.core.domain.spec import make_spec
from casebench.core.workflows import background
from casebench.core.workflows.runs import RunRequest, unused_name
from casebench.core.workflows.workspace import Store
from casebench.data.hashing import fingerprint
from casebench.pages.setup.launching import launcher
from casebench.pages.shell.commands import run_command
from casebench.pages.shell.text import muted, show


def try_button(
    store: Store, like: Run, label: str, suffix: str, changes: Mapping[str, Any], datasets: Sequence[str] = ()
) -> None:
    """The new run is named after `like` and `suffix`. It takes the first of `datasets`, unless another is chosen."""
    if like.spec.recorded:
        show(muted("This run is a recording, so its agent cannot be run again."))
        return
    afresh = {"limit": None, "regression": False, "certificate": None}
    spec = make_spec(**like.spec.model_dump() | afresh | dict(changes))
    name = unused_name(store, like.name, suffix)
    refusal = background.refusal(spec)
    # A language model's run needs room for its estimate.
    place = st.expander(label) if spec.live or refusal else st.container(horizontal=True, vertical_alignment="center")
    with place:
        dataset = next(iter(datasets), like.dataset)
        if datasets[1:]:
            look: dict[str, Any] = {"label_visibility": "collapsed", "width": 240}
            dataset = st.selectbox("Dataset", datasets, 0, "On {}".format, key=f"try-{fingerprint(datasets)}", **look)
        if refusal:
            show(muted(refusal))
            run_command(store, name, dataset, spec)
        else:
            launcher(store, RunRequest(name, dataset, spec), like.name, None if spec.live else label)
