"""Starting a run: its settings, its estimate and, for a language model, the confirmation."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from casebench.core.agents.prompts import BUNDLED
from casebench.core.domain.runs import Run
from casebench.core.domain.spec import OF_A_PROVIDER, OFFLINE, Limits, RunSpec, checked_options
from casebench.core.providers.endpoints import SERVER_KEY_VARIABLE, find_endpoint
from casebench.core.providers.registry import PROVIDERS
from casebench.core.render.front_ends import CONTROLS
from casebench.core.runs.estimate import Forecast, dollars
from casebench.core.workflows import background
from casebench.core.workflows.runs import RunRequest, request_run
from casebench.core.workflows.workspace import Store, last_cap, list_datasets, spent
from casebench.data.errors import CasebenchError
from casebench.data.hashing import fingerprint
from casebench.data.wording import counted
from casebench.pages.setup.options import on_form, option_control
from casebench.pages.shell.context import reviewer
from casebench.pages.shell.links import page_file
from casebench.pages.shell.text import muted, notice, paragraph, show, tag

_ESTIMATE = "run-estimate"
_LABELS = {
    "start": "Start the run",
    "resume": CONTROLS["resume"],
    "retry": CONTROLS["retry_failed"],
    "update": "Bring it up to date",
}
# More at once would only meet a provider's rate limit.
_BOUNDS: dict[str, Any] = {"max_cost": {"min_value": 0.0}, "concurrency": {"min_value": 1, "max_value": 64}}


def new_run(store: Store, like: Run | None = None) -> None:
    """The form starts with the settings of `like`, and with its name if it never got a result."""
    datasets = {dataset.name: dataset for dataset in reversed(list_datasets(store))}
    place, spec = f"like-{fingerprint(like.name)}" if like else "new", like.spec if like else RunSpec()

    def control(name: str, choices: Sequence[str] = ()) -> Any:
        return option_control(name, choices, place, getattr(spec, name))

    with st.container(horizontal=True):
        named = "" if like is None else like.name if like.unstarted else f"{like.name} again"
        name = st.text_input("Name", named, key=f"{place}-name", max_chars=120, placeholder="Such as first").strip()
        first = list(datasets).index(like.dataset) if like else 0
        dataset = st.selectbox(CONTROLS["dataset"], list(datasets), first, key=f"{place}-dataset")
        options = {"limit": control("limit")}
    options |= _agent(control)
    with (
        st.expander("More settings"),
        st.container(horizontal=True, vertical_alignment="bottom", key="cb-fields-of-a-run"),
    ):
        placed = {*options, *OF_A_PROVIDER, "prompt"}
        options |= {name: control(name) for name in on_form(RunSpec) if name not in placed}
    if datasets[dataset].details.get("fresh"):
        notice("This dataset is a final exam. Every run on it is counted.", tone="amber")
    try:
        request, _ = request_run(store, name, dataset, "start", options)
    except CasebenchError as error:
        notice(str(error), tone="amber")
        return
    launcher(store, request, like.name if like else None)


def launcher(store: Store, request: RunRequest, capped_like: str | None, label: str | None = None) -> None:
    """An offline run starts at a click. A live one needs its estimate confirmed, anew after any change.

    The cost limit starts at the one that the run `capped_like` was last given.
    """
    label = label or _LABELS[request.mode]
    try:
        if not request.spec.live:
            if st.button(label, type="primary"):
                _start(store, request, confirmed=False)
            return
        request = _limits(request, last_cap(store, capped_like) if capped_like else None)
        try:
            find_endpoint(request.spec.provider, request.spec.base_url)
        except CasebenchError as error:
            notice(str(error), tone="amber")
        if st.button("Estimate", icon=":material/calculate:", key=f"estimate-{request.mode}"):
            st.session_state[_ESTIMATE] = (request, background.estimate(store, request))
        estimated, estimate = st.session_state.get(_ESTIMATE, (None, None))
        if estimated != request:
            show(muted("Nothing is sent until you have seen the estimate and agreed to it."))
            return
        _show_estimate(estimate, request.limits.max_cost, spent(store, request.name).cost or 0.0)
        shown = fingerprint(repr((request, estimate)))
        agreed = st.checkbox("Send this data to that address, at my cost", key=f"agree-{shown}")
        if st.button(label, type="primary", disabled=not agreed, key=f"launch-{shown}"):
            del st.session_state[_ESTIMATE]
            if background.estimate(store, request) == estimate:
                _start(store, request, confirmed=agreed)
            notice("The cases have changed since this estimate. Estimate again.", tone="amber")
    except CasebenchError as error:
        notice(str(error), tone="red")


def _agent(control: Callable[..., Any]) -> dict[str, Any]:
    with st.container(horizontal=True):
        options = {"provider": control("provider", PROVIDERS)}
        options |= {name: control(name) for name in ("architecture", "review_agent")}
    if options["provider"] == OFFLINE:
        show(muted("The offline analyst is statistics, not a language model. It sends nothing and costs nothing."))
        return options
    unasked = {"review_model": options["review_agent"] != "same", "api": options["provider"] != "openai"}
    for row in (OF_A_PROVIDER[:3], (*OF_A_PROVIDER[3:], "prompt")):
        with st.container(horizontal=True):
            options |= {
                name: control(name, list(BUNDLED) if name == "prompt" else ()) for name in row if not unasked.get(name)
            }
    variable = tag("code", SERVER_KEY_VARIABLE if options["base_url"] else f"{options['provider'].upper()}_API_KEY")
    show(muted("The key comes from ", variable, " where the workbench runs. An address must be on that machine."))
    return options


def _limits(request: RunRequest, cap: float | None) -> RunRequest:
    place = "new" if request.mode == "start" else f"{request.mode}-{fingerprint(request.name)}"
    place, presets = place if cap is None else f"{place}-{cap}", {"max_cost": cap}
    with st.container(horizontal=True):
        given = {
            name: option_control(name, (), place, presets.get(name), **_BOUNDS.get(name, {}))
            for name in on_form(Limits)
        }
    return replace(request, limits=checked_options(Limits, given))


def _show_estimate(estimate: Forecast, max_cost: float | None, used: float) -> None:
    lead = tag("strong", f"{counted(estimate.cases, 'case')} will be sent to {estimate.destination}.")
    _destination, *details = estimate.lines
    limit = "There is no cost limit."
    if max_cost is not None:
        limit = f"The whole run is limited to {dollars(max_cost)}" + (
            f", of which {dollars(used)} is spent." if used else "."
        )
        limit += " Expect a stop before the end." * (used + (estimate.cost or 0) > max_cost)
    notice(paragraph(lead), *map(paragraph, details), paragraph(limit), tone="amber")


def _start(store: Store, request: RunRequest, *, confirmed: bool) -> None:
    reviewer()  # Someone who has just lost access gets no further.
    with st.spinner("Starting"):
        background.start(store, request, confirmed=confirmed)
    st.switch_page(page_file("runs"), query_params={"run": request.name})
