"""Where a live provider sends its requests, and with which key."""

import os
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

from casebench.core.support.names import LOOPBACK_HOSTS
from casebench.data.errors import InputError
from casebench.data.terms import option, passing


@dataclass(frozen=True)
class Host:
    """`module` lies beside this one, and has a function `dialect(endpoint, model, api)`."""

    url: str
    module: str
    default_model: str | None = None


HOSTED = {
    "anthropic": Host("https://api.anthropic.com", "anthropic_messages", default_model="claude-sonnet-5-6"),
    "openai": Host("https://api.openai.com/v1", "openai_apis"),
}
SERVER_KEY_VARIABLE = "CASEBENCH_SERVER_KEY"
"""The only key that is sent to a --base-url, so that a maker's key cannot reach another server by accident."""
NO_KEY = "none"
"""The SDKs insist on a key, even for a server that wants none."""


@dataclass(frozen=True)
class Endpoint:
    url: str
    hosted: bool
    key_variable: str
    key: str = field(repr=False)

    @property
    def on_this_machine(self) -> bool:
        return urlsplit(self.url).hostname in LOOPBACK_HOSTS


def address(provider: str, base_url: str | None) -> str:
    """The SDKs' own address variables are refused: a run's record has to say where its data went."""
    if base_url:
        return checked_url(base_url)
    variable = f"{provider.upper()}_BASE_URL"
    if os.environ.get(variable, "").rstrip("/") not in ("", HOSTED[provider].url):
        raise InputError(
            f"{variable} is set, but a run has to record where its data goes. "
            f"Pass that address as {option('base_url')}, or unset {variable} to use {HOSTED[provider].url}."
        )
    return HOSTED[provider].url


def is_local(base_url: str | None) -> bool:
    """On this machine or a private network, going by the address alone."""
    host = urlsplit(base_url or "").hostname
    try:
        return ip_address(host or "").is_private
    except ValueError:
        return host is not None and ("." not in host or host.endswith((".local", ".lan", ".internal")))


def checked_url(base_url: str) -> str:
    """No message repeats the address, since it may hold a secret."""
    if any(sign in base_url for sign in "@?#"):
        raise InputError(
            f"{option('base_url')} is stored with the run, so it cannot hold a user name, a password or a query. "
            f"Put the server's key in {SERVER_KEY_VARIABLE}."
        )
    try:
        parts = urlsplit(base_url)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not base_url.isprintable() or " " in base_url:
        raise InputError(f"{option('base_url')} must be an http or https address, such as http://127.0.0.1:8080/v1.")
    return base_url.rstrip("/")


def find_endpoint(provider: str, base_url: str | None) -> Endpoint:
    url = address(provider, base_url)
    hosted = url == HOSTED[provider].url
    variable = f"{provider.upper()}_API_KEY" if hosted else SERVER_KEY_VARIABLE
    key = os.environ.get(variable, "").strip()
    if hosted and not key:
        raise InputError(
            f"The provider {provider} needs a key. Set {variable}, or {passing('base_url')} for your own server."
        )
    if not all("!" <= character <= "~" for character in key):
        raise InputError(f"{variable} holds a space or a character that no key has. Copy the key again.")
    headers = f"{provider.upper()}_CUSTOM_HEADERS"
    if not hosted and os.environ.get(headers):
        raise InputError(f"{headers} may hold credentials, and would be sent to {url}. Unset it for this run.")
    return Endpoint(url, hosted, variable, key or NO_KEY)
