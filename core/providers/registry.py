"""Providers by name. An SDK is imported only when its provider is made."""

from importlib import import_module

from casebench.core.providers.endpoints import HOSTED, address, find_endpoint
from casebench.core.providers.own_agent import OWN_AGENT_NAME, load_own_agent
from casebench.core.providers.prices import price_of
from casebench.core.providers.protocol import Api, Provider
from casebench.data.errors import InputError
from casebench.data.terms import option

PROVIDERS = ("offline", *HOSTED)


def default_model(name: str) -> str | None:
    return HOSTED[name].default_model if name in HOSTED else None


def destination(name: str, base_url: str | None = None) -> str:
    """Where the evidence goes: an address, or words for a provider that has none."""
    check_provider(name, base_url)
    if name in HOSTED:
        return address(name, base_url)
    return "nowhere: it stays on this machine" if name == "offline" else f"wherever your own agent {name} sends it"


def make_provider(name: str, model: str | None = None, base_url: str | None = None, api: Api | None = None) -> Provider:
    """A live provider. It sends nothing, so it can be called to check the options before anything is stored."""
    check_provider(name, base_url)
    if name not in HOSTED:
        return load_own_agent(name, model)
    from casebench.core.providers.live import LiveProvider

    model = model or default_model(name)
    if not model:
        raise InputError(f"The provider {name} needs {option('model')}, with the server's name for the model.")
    endpoint = find_endpoint(name, base_url)
    price = price_of(model, None if endpoint.hosted else endpoint.url)
    dialect = import_module(f"{__package__}.{HOSTED[name].module}").dialect(endpoint, model, api)
    return LiveProvider(dialect, endpoint, model, price)


def check_provider(name: str, base_url: str | None) -> None:
    if name == "recorded":
        raise InputError(
            f'The provider "recorded" marks runs that were opened from a file, and answers nothing. Choose another '
            f"{option('provider')}."
        )
    if name not in PROVIDERS and not OWN_AGENT_NAME.fullmatch(name):
        raise InputError(
            f'There is no provider "{name}". The providers are: {", ".join(PROVIDERS)}, '
            "or package.module:factory for your own agent."
        )
    if base_url and name not in HOSTED:
        raise InputError(f"{option('base_url')} goes with {option('provider')} {' or '.join(HOSTED)}, not with {name}.")
