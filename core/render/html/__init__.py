"""Self-contained, printable HTML documents. A template extends `base.html`, and all that it is given is escaped."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from casebench.data import clock
from casebench.data.wording import encodable, plain


def render_document(template: str, **values: object) -> str:
    document = _environment().get_template(template).render(made_at=clock.now(), **values)
    return encodable(document)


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
