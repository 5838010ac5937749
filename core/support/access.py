"""Who may use the workbench: a workspace's sign-in settings and its list of reviewers."""

import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from casebench.core.support.names import LOOPBACK_HOSTS
from casebench.data.errors import InputError

SIGN_IN_FILE = "sign-in.toml"
REVIEWERS_FILE = "reviewers.txt"
_CALLBACK = "/oauth2callback"
_REQUIRED = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
_SHORTEST_SECRET = 32
"""Whoever guesses the cookie secret can sign in as anyone."""
_ADDRESS = re.compile(r"[^\s@,;*<>]+@[^\s@,;*<>]+")
_USUAL_PORTS = {"http": 80, "https": 443}


class AccessError(InputError):
    """The settings are broken. Anyone may see the message, so it quotes nothing from the files."""


class NotAllowed(AccessError):
    """The settings are sound, and do not let this person in."""


@dataclass(frozen=True)
class SignIn:
    """`origin` is the address at which browsers reach the workbench, as they spell it."""

    origin: str
    hostname: str


def wants_sign_in(workspace: Path) -> bool:
    """Either file is enough, so that half a configuration locks the workbench instead of leaving it open."""
    return any(path.is_symlink() or path.exists() for path in (workspace / SIGN_IN_FILE, workspace / REVIEWERS_FILE))


def read_sign_in(workspace: Path) -> SignIn:
    try:
        auth = tomllib.loads(_read(workspace / SIGN_IN_FILE, "utf-8")).get("auth")
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"line \d+", str(error))
        raise AccessError(f"{SIGN_IN_FILE}, {place[0] if place else 'at its end'}: this is not valid TOML.") from None
    auth = auth if isinstance(auth, dict) else {}
    if missing := [name for name in _REQUIRED if not (isinstance(auth.get(name), str) and auth[name].strip())]:
        raise AccessError(f"{SIGN_IN_FILE} lacks {', '.join(missing)}. Add each as text under [auth].")
    if len(auth["cookie_secret"]) < _SHORTEST_SECRET:
        raise AccessError(f"{SIGN_IN_FILE}: cookie_secret is too short. Use {_SHORTEST_SECRET} random characters.")
    _site("server_metadata_url", auth["server_metadata_url"])
    site = _site("redirect_uri", auth["redirect_uri"])
    # Streamlit compares this address with the browser's letter by letter.
    if auth["redirect_uri"] != site.origin + _CALLBACK:
        raise AccessError(f"{SIGN_IN_FILE}: redirect_uri must be written as {site.origin}{_CALLBACK}.")
    if not all(map(find_spec, ("authlib", "httpx"))):
        raise AccessError('Sign-in needs the auth extra. In the Casebench folder, run: pip install -e ".[auth]"')
    return site


def read_reviewers(workspace: Path) -> frozenset[str]:
    return parse_reviewers(_read(workspace / REVIEWERS_FILE, "utf-8-sig"))


def parse_reviewers(text: str) -> frozenset[str]:
    """One e-mail address a line, in any letter case. A # at the start or after a space begins a comment."""
    allowed = set()
    for number, line in enumerate(text.splitlines(), 1):
        if address := re.sub(r"(^|\s)#.*", "", line).strip():
            if not _ADDRESS.fullmatch(address):
                raise AccessError(f"{REVIEWERS_FILE}, line {number}: write one whole e-mail address on each line.")
            allowed.add(_folded(address))
    if not allowed:
        raise AccessError(f"{REVIEWERS_FILE} names nobody. Add one e-mail address on each line.")
    return frozenset(allowed)


def admit(claims: Mapping[str, object], allowed: Collection[str]) -> str:
    """The name of the reviewer whom an ID token's claims describe. Raises NotAllowed for anyone else."""
    email, verified = claims.get("email"), claims.get("email_verified")
    if not isinstance(email, str) or not email:
        raise NotAllowed("Your sign-in gave no e-mail address. Use an account that has one.")
    # Some providers send the flag as text.
    if verified is not True and verified != "true":
        raise NotAllowed(f"Your sign-in provider has not verified {email}. Verify it there, then sign in again.")
    if _folded(email) not in allowed:
        raise NotAllowed(f"{email} is not on the list of reviewers. Ask whoever runs this workbench to add it.")
    return _folded(email)


def _folded(address: str) -> str:
    """ASCII letters only: `str.lower` would also make one address of two that merely look alike."""
    return re.sub("[A-Z]", lambda letter: letter[0].lower(), address)


def _site(name: str, url: str) -> SignIn:
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        raise AccessError(f"{SIGN_IN_FILE}: {name} is not a URL.") from None
    if not host or parts.scheme not in (("http", "https") if host in LOOPBACK_HOSTS else ("https",)):
        raise AccessError(f"{SIGN_IN_FILE}: {name} must start with https:// (http:// is for loopback only).")
    ending = "" if port in (None, _USUAL_PORTS[parts.scheme]) else f":{port}"
    return SignIn(f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{ending}", host)


def _read(path: Path, encoding: str) -> str:
    try:
        return path.read_text(encoding)
    except FileNotFoundError:
        raise AccessError(
            f"The workspace has no {path.name}. Sign-in needs both {SIGN_IN_FILE} and {REVIEWERS_FILE}."
        ) from None
    except OSError as error:
        raise AccessError(f"Cannot read {path.name}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise AccessError(f"Cannot read {path.name}. Save it as UTF-8.") from None
