"""Starting a run: its settings, its estimate and, for a language model, the confirmation."""

import re
from dataclasses import replace
from typing import Any

import streamlit as st

from casebench.core.agents.prompts import BUNDLED
from casebench.core.domain.spec import OFFLINE, RunSpec, make_spec
from casebench.core.providers.endpoints import SERVER_KEY_VARIABLE
from casebench.core.providers.registry import PROVIDERS
from casebench.core.runs.estimate import Forecast, dollars
from casebench.core.workflows import background
from casebench.core.workflows.background import Launch
from casebench.core.workflows.workspace import Store, list_datasets
from casebench.data.errors import CasebenchError
from casebench.data.hashing import fingerprint
from casebench.data.wording import counted, plain
from casebench.evidence.items import KINDS
from casebench.pages.shell.context import reviewer
from casebench.pages.shell.links import page_file
from casebench.pages.shell.text import muted, notice, paragraph, show, tag

_ESTIMATE = "run-estimate"
_PROVIDERS = {OFFLINE: "Offline analyst", "anthropic": "Anthropic", "openai": "OpenAI or a compatible server"}
REVIEWERS = {"same": "The analyst's provider", "offline": "The offline analyst", "none": "None"}
_LABELS = {"start": "Start the run", "resume": "Resume the run", "retry": "Retry failed cases"}
_CONTROLS = {
    "--resume": "“Resume”",
    "--max-cost": "“Cost limit”",
    "--base-url": "“Server address”",
    "--review-model": "“Reviewer's model”",
    "--retry-failed": "“Retry failed cases”",
    "--model": "“Model”",
}
# More would only meet a provider's rate limit.
_MOST_IN_FLIGHT = 64


def in_page_words(message: str) -> str:
    return re.sub("|".join(_CONTROLS), lambda option: _CONTROLS[option[0]], message)


def new_run(store: Store) -> None:
    datasets = {dataset.name: dataset for dataset in reversed(list_datasets(store))}
    with st.container(horizontal=True):
        name = st.text_input("Name", key="new-name", max_chars=120, placeholder="Such as first").strip()
        dataset = st.selectbox("Dataset", list(datasets), key="new-dataset")
        limit = st.number_input("Only the first cases", 1, value=None, placeholder="All", key="new-limit")
    options = _agent() | _more_settings()
    if datasets[dataset].details.get("fresh"):
        notice("This dataset is a final exam. Every run on it is counted.", tone="amber")
    try:
        spec = make_spec(limit=limit, **options)
    except CasebenchError as error:
        notice(in_page_words(str(error)), tone="amber")
        return
    launcher(store, Launch(name, dataset, spec))


def launcher(store: Store, launch: Launch) -> None:
    """An offline run starts at a click. A live one needs its estimate confirmed, anew after any change."""
    label = _LABELS[launch.action]
    try:
        if not launch.spec.live:
            if st.button(label, type="primary"):
                _start(store, launch, confirmed=False)
            return
        launch = _limits(launch)
        if st.button("Estimate", icon=":material/calculate:", key=f"estimate-{launch.action}"):
            st.session_state[_ESTIMATE] = (launch, background.estimate(store, launch))
        estimated, estimate = st.session_state.get(_ESTIMATE, (None, None))
        if estimated != launch:
            show(muted("Nothing is sent until you have seen the estimate and agreed to it."))
            return
        _show_estimate(estimate, launch)
        shown = fingerprint(repr((launch, estimate)))
        agreed = st.checkbox("Send this data to that address, at my cost", key=f"agree-{shown}")
        if st.button(label, type="primary", disabled=not agreed, key=f"launch-{shown}"):
            del st.session_state[_ESTIMATE]
            if background.estimate(store, launch) == estimate:
                _start(store, launch, confirmed=agreed)
            notice("The cases have changed since this estimate. Estimate again.", tone="amber")
    except CasebenchError as error:
        notice(in_page_words(str(error)), tone="red")


def _agent() -> dict[str, Any]:
    with st.container(horizontal=True):
        provider = st.selectbox(
            "Provider", PROVIDERS, format_func=lambda name: _PROVIDERS.get(name, name), key="provider"
        )
        architecture = st.selectbox("Architecture", ["tool-using", "single-shot"], format_func=plain)
        review_agent = st.selectbox("Reviewer agent", list(REVIEWERS), format_func=REVIEWERS.__getitem__)
    options: dict[str, Any] = {"provider": provider, "architecture": architecture, "review_agent": review_agent}
    if provider == OFFLINE:
        show(muted("The offline analyst is statistics, not a language model. It sends nothing and costs nothing."))
        return options
    with st.container(horizontal=True):
        typed = {"model": st.text_input("Model", key="new-model")}
        if review_agent == "same":
            typed["review_model"] = st.text_input("Reviewer's model", placeholder="The same")
        prompts = list(BUNDLED)
        options["prompt"] = st.selectbox("Prompt", prompts, prompts.index(RunSpec().prompt), format_func=plain)
        typed["base_url"] = st.text_input("Server address", placeholder="The provider's own", key="new-address")
    variable = tag("code", SERVER_KEY_VARIABLE if typed["base_url"].strip() else f"{provider.upper()}_API_KEY")
    show(muted("The key comes from ", variable, " where the workbench runs. An address must be on that machine."))
    return options | {option: value.strip() for option, value in typed.items() if value.strip()}


def _more_settings() -> dict[str, Any]:
    usual = RunSpec()
    with st.expander("More settings"):
        with st.container(horizontal=True):
            options: dict[str, Any] = {
                "trials": st.number_input("Trials per case", 1, value=usual.trials),
                "tool_budget": st.number_input("Tool calls per case", 0, value=usual.tool_budget),
                "anomaly_confidence": st.number_input("Confidence to confirm", 0.0, 1.0, usual.anomaly_confidence),
                "dismissal_confidence": st.number_input("Confidence to dismiss", 0.0, 1.0, usual.dismissal_confidence),
            }
        options["withheld"] = sorted(st.multiselect("Evidence to withhold", KINDS, format_func=plain))
        options["regression"] = st.checkbox("Only the dataset's regression set")
    return options


def _limits(launch: Launch) -> Launch:
    key = launch.action if launch.action == "start" else f"{launch.action}-{fingerprint(launch.name)}"
    with st.container(horizontal=True):
        cost = st.number_input("Cost limit, in US dollars", 0.01, value=None, placeholder="None", key=f"cost-{key}")
        at_once = st.number_input("Cases at once", 1, _MOST_IN_FLIGHT, launch.concurrency, key=f"at-once-{key}")
    return replace(launch, max_cost=cost, concurrency=at_once)


def _show_estimate(estimate: Forecast, launch: Launch) -> None:
    cost = "This model's price is not known" if estimate.cost is None else f"Estimated cost: {dollars(estimate.cost)}"
    limit = (
        "There is no cost limit"
        if launch.max_cost is None
        else f"The whole run is limited to {dollars(launch.max_cost)}"
    )
    notice(
        paragraph(tag("strong", f"{counted(estimate.cases, 'case')} will be sent to {estimate.destination}.")),
        paragraph(estimate.what_is_sent),
        paragraph(
            f"About {counted(estimate.calls, 'call')}, with {estimate.input_tokens:,} tokens in and "
            f"{estimate.output_tokens:,} out. {cost}. A model that thinks at length uses more. {limit}."
        ),
        tone="amber",
    )


def _start(store: Store, launch: Launch, *, confirmed: bool) -> None:
    reviewer()  # Someone who has just lost access gets no further.
    with st.spinner("Starting"):
        background.start(store, launch, confirmed=confirmed)
    st.switch_page(page_file("runs"), query_params={"run": launch.name})
