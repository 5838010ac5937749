"""Content hashes."""

import hashlib
import json


def canonical(value: object) -> str:
    """JSON with one spelling per value. Stored hashes depend on it, so it cannot change."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def fingerprint(value: object, length: int = 16) -> str:
    """A short hash of anything that JSON can hold."""
    return sha256(canonical(value))[:length]
