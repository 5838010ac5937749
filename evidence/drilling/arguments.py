"""The arguments that several tools take."""

from typing import Annotated

from pydantic import Field

Where = Annotated[
    dict[str, str | int] | None,
    Field(description='A slice, as a value for each of some dimensions: {"region": "north"}. By default, the total.'),
]
Since = Annotated[
    str | None,
    Field(
        description="An ISO time. What came since is set against what came before. By default, the movement's start."
    ),
]
Start = Annotated[str | None, Field(description="An ISO time or date.")]
End = Annotated[str | None, Field(description="An ISO time or date. By default, and at the latest, as_of.")]
MetricName = Annotated[
    str | None, Field(description="Another metric or feature of this model. By default, the case's.")
]
