"""What tokens cost. A model that no table lists has an unknown price, which is not zero."""

import os
import tomllib
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from casebench.data.errors import InputError

PRICES_VARIABLE = "CASEBENCH_PRICES"
_BUNDLED = Path(__file__).with_name("prices.toml")
_Rate = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Price(BaseModel):
    """US dollars per million tokens. A cache rate that is not given is taken to be the input rate."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    as_of: Annotated[str, BeforeValidator(str)]
    input: _Rate
    output: _Rate
    cached_input: _Rate | None = None
    cache_write: _Rate | None = None

    def cost(self, input_tokens: int, output_tokens: int, cached_tokens: int = 0, cache_write_tokens: int = 0) -> float:
        """In dollars. `input_tokens` includes those read from the cache and those written to it."""
        fresh = max(input_tokens - cached_tokens - cache_write_tokens, 0)
        read = cached_tokens * (self.input if self.cached_input is None else self.cached_input)
        written = cache_write_tokens * (self.input if self.cache_write is None else self.cache_write)
        return (fresh * self.input + read + written + output_tokens * self.output) / 1_000_000


_TABLE = TypeAdapter(dict[str, Price])


def price_of(model: str | None, base_url: str | None = None) -> Price | None:
    """The user's table holds for any server. The bundled one holds only for the makers' own."""
    table = {} if base_url else _read(_BUNDLED)
    if own := os.environ.get(PRICES_VARIABLE):
        table |= _read(Path(own))
    return table.get(model or "")


def _read(path: Path) -> dict[str, Price]:
    try:
        return _TABLE.validate_python(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{', '.join(map(str, first['loc']))}: {first['msg'].lower()}"
    except (OSError, ValueError) as error:
        problem = str(error)
    raise InputError(
        f"The price table {path} ({PRICES_VARIABLE}) cannot be used: {problem}. "
        'Each model needs a ["model-name"] table with as_of, input and output.'
    )
