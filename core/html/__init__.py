"""Self-contained, printable HTML documents. A template extends `base.html`, and all that it is given is escaped."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from casebench.data import clock
from casebench.data.wording import plain


def render_document(template: str, **values: object) -> str:
    document = _environment().get_template(template).render(made_at=clock.now(), **values)
    # A model can send half a surrogate pair, which no file can hold.
    return document.encode(errors="replace").decode()


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"plain": plain, "minute": clock.minute}
    return environment
