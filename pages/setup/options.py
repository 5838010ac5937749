"""A run's options as controls and in words, made from their declarations."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, cast, get_args, get_origin

import streamlit as st

from casebench.core.domain.spec import OFFLINE, RECORDED, RUN_OPTIONS, Limits, RunSpec
from casebench.data.wording import plain
from casebench.evidence.kinds import KINDS

_BOUNDS = {"ge": "min_value", "le": "max_value"}
_CHOICES = {
    "api": {"responses": "Responses", "chat": "Chat Completions"},
    "provider": {
        OFFLINE: "Offline analyst",
        "anthropic": "Anthropic",
        "openai": "OpenAI or a compatible server",
        RECORDED: "A recording",
    },
    "review_agent": {"same": "The analyst's provider", "offline": "The offline analyst", "none": "None"},
}


def on_form(declared: type[RunSpec | Limits]) -> list[str]:
    return [name for name, field in declared.model_fields.items() if cast(Any, field.json_schema_extra)["on_form"]]


def option_control(
    name: str, choices: Sequence[str] = (), place: str = "new", preset: Any = None, **bounds: Any
) -> Any:
    """Its value, or None if it is left empty. It starts at `preset`. A text is one of `choices`, if there are any."""
    declared = RUN_OPTIONS[name]
    label, kind, key = str(declared.title), declared.annotation, f"{place}-{name}"
    default = declared.default if preset is None else preset
    look: dict[str, Any] = {"key": key, "help": declared.description}
    listed = (get_args(each) for each in (kind, *get_args(kind)) if get_origin(each) is Literal)
    if choices := next(listed, choices):
        index = choices.index(default) if default in choices else None
        return st.selectbox(label, choices, index, partial(option_words, name), key=key, placeholder="The usual")
    if isinstance(default, tuple):
        return st.multiselect(label, list(KINDS), default, format_func=plain, key=key)
    if kind is bool:
        return st.checkbox(label, default, key=key)
    if number := next((each for each in (int, float) if each in (kind, *get_args(kind))), None):
        for rule in declared.metadata:
            bounds |= {to: number(getattr(rule, of)) for of, to in _BOUNDS.items() if hasattr(rule, of)}
        if declared.default is None:
            # Only a control that is made without a value can be emptied.
            st.session_state.setdefault(key, default)
        return st.number_input(
            label, value=None if declared.default is None else default, placeholder="No limit", **bounds, **look
        )
    return st.text_input(label, default or "", **look).strip() or None


def option_words(name: str, value: Any) -> str:
    if isinstance(value, bool | tuple):
        return ", ".join(map(plain, value)) if isinstance(value, tuple) else "Yes" if value else "No"
    return _CHOICES.get(name, {}).get(value) or (plain(value) if name == "architecture" else str(value))
