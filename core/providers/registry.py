"""Providers by name."""

from casebench.core.providers.offline.provider import OfflineProvider
from casebench.core.providers.protocol import Provider
from casebench.data.errors import InputError

_PROVIDERS = {"offline": OfflineProvider}


def make_provider(name: str) -> Provider:
    if name not in _PROVIDERS:
        raise InputError(f'There is no provider "{name}". The providers are: {", ".join(_PROVIDERS)}.')
    return _PROVIDERS[name]()
