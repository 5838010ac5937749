"""What each release wrote and offered, as tests/fixtures keeps it."""

import json
import lzma
import tarfile
from functools import cache
from pathlib import Path

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
RELEASES = sorted(FIXTURES.glob("release-*"))
FIRST = FIXTURES / "release-72c4672"


def unpacked(release, folder):
    """Its workspace, file for file as it left it."""
    with tarfile.open(release / "workspace.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@cache
def outputs(release):
    return json.loads(lzma.decompress((release / "outputs.json.xz").read_bytes()))


def offered(release):
    return json.loads((release / "surface.json").read_text())
