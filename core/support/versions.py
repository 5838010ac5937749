"""The declared version of each part whose behaviour a run, a certificate and a sign-off rest on.

Raise one whenever its part would answer otherwise. That ends the certificates that were earned before, and the golden
tests fail until it is done.
"""

from typing import Literal

Part = Literal["evidence", "analyst", "checks", "scorer"]
VERSIONS: dict[Part, int] = {"evidence": 3, "analyst": 2, "checks": 2, "scorer": 2}

_RELEASED = {("analyst", 1): "cf4b6a93e5f16188", ("checks", 1): "e5343c9dc5f38f0c", ("scorer", 1): "55b9b2c5573c3d5d"}
"""Release 72c4672 knew these versions by a hash of their source, which is sealed into its certificates."""


def pin(part: Part) -> str:
    """Today's version, as it is stored."""
    return _RELEASED.get((part, VERSIONS[part]), str(VERSIONS[part]))


def readable_pin(stored: str) -> str:
    return next((str(version) for (_, version), released in _RELEASED.items() if released == stored), stored)
