"""Listing a case's evidence, and fetching one item of it."""

import json
from typing import Annotated

from pydantic import Field

from casebench.evidence.items import Evidence
from casebench.evidence.tools.tool import Refusal, tool


@tool("The ID, kind and title of every evidence item. It shows no values, so it cannot be cited.")
def list_evidence(evidence: Evidence) -> str:
    return json.dumps([{"evidence_id": item.evidence_id, "kind": item.kind, "title": item.title} for item in evidence])


@tool("One evidence item of this case, by its ID.")
def get_evidence(
    evidence: Evidence, evidence_id: Annotated[str, Field(description="An ID from list_evidence.")]
) -> Evidence:
    if items := tuple(item for item in evidence if item.evidence_id == evidence_id):
        return items
    raise Refusal("That ID is not an evidence item of this case. Other cases cannot be read.", "denied")
