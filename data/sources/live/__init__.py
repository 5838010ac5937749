"""Sources that are asked again and again for what is new. A kind of source is one file and one line in `SOURCES`."""

from casebench.data.sources.live.files import FilesSource
from casebench.data.sources.live.prometheus import PrometheusSource
from casebench.data.sources.live.source import LiveSource
from casebench.data.sources.live.sql import SqlSource

SOURCES: dict[str, type[LiveSource]] = {"sql": SqlSource, "query": PrometheusSource, "files": FilesSource}
"""By the key that only an entry of that kind has."""
