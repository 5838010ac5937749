"""From the options that a user gave to a run's spec."""

from typing import Any

from casebench.core.domain.spec import OF_A_PROVIDER, RunSpec, make_spec
from casebench.core.providers.registry import check_provider, default_model
from casebench.core.runs.certificates import get_certificate
from casebench.core.runs.plan import Mode
from casebench.core.store.runs import find_run
from casebench.core.store.workspace import Store
from casebench.data.errors import InputError
from casebench.data.terms import option


def choose_mode(*, resume: bool = False, new: bool = False, retry_failed: bool = False) -> Mode:
    if retry_failed and (resume or new):
        raise InputError(
            f"{option('retry_failed', True)} redoes failed cases and no others. Give it without "
            f"{option('resume', True)} and {option('new', True)}."
        )
    return "retry" if retry_failed else "update" if new else "resume" if resume else "start"


def choose_spec(store: Store, name: str, mode: Mode = "resume", /, **options: Any) -> RunSpec:
    """An option that is None is as the continued run of that name has it, or the default if there is no such run."""
    run = None if mode == "start" else find_run(store, name.strip())
    if run:
        run.refuse_if_recorded("continued")
    spec = revised(run.spec if run else RunSpec(), **options)
    if spec.certificate is None:
        if options.get("audit_share") is not None:
            raise InputError(
                f"{option('audit_share')} is the share of a certificate's dismissals to audit. Add "
                f"{option('certificate')}."
            )
        return spec
    if options.get("dismissal_confidence") is not None or (run and run.done and run.spec.certificate):
        return spec
    return revised(spec, dismissal_confidence=get_certificate(store, spec.certificate).terms.threshold)


def revised(spec: RunSpec, **options: Any) -> RunSpec:
    """With the options that are not None, and with the provider's default model spelled out, so that it is pinned."""
    given = {name: value for name, value in options.items() if value is not None}
    if "withheld" in given:
        kinds = given["withheld"]
        given["withheld"] = [kinds] if isinstance(kinds, str) else sorted(set(kinds))
    if "prompt" in given:
        given["prompt"] = str(given["prompt"])
    if given.get("provider", spec.provider) != spec.provider:
        # One provider's key must never go to the server that was named for another.
        given = {name: RunSpec.model_fields[name].default for name in OF_A_PROVIDER} | given
    spec = make_spec(**spec.model_dump() | given)
    if spec.recorded:
        check_provider(spec.provider, None)
    return spec.model_copy(update={"model": default_model(spec.provider)}) if spec.live and not spec.model else spec
