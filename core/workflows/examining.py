"""Getting the cases on which the checks and the reviewer agent are examined."""

from casebench.core.domain.spec import RunSpec
from casebench.core.lab.defects import DEFECTS
from casebench.core.lab.examiners import ExaminerTest, sound_submissions
from casebench.core.store.cases import list_cases
from casebench.core.store.results import planned_cases
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import Store, open_store
from casebench.core.support.progress import Progress, silent
from casebench.core.workflows.datasets import generate_dataset
from casebench.data.errors import InputError
from casebench.data.scratch import scratch_folder
from casebench.data.terms import option

DEFAULT_CASES = 200


def prepare_exam(
    store: Store | None = None,
    run: str | None = None,
    *,
    cases: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> ExaminerTest:
    """On a run's first cases and with its reviewer agent, or else on synthetic cases that are not kept.

    The sound findings are always the offline analyst's, which copies its numbers from the evidence. Taking those
    findings of a model that pass the checks would make the clean controls pass by construction.
    """
    if cases is not None and cases < 1:
        raise InputError(f"There must be at least one case to examine, not {cases}.")
    if store is None or run is None:
        with scratch_folder() as folder:
            scratch = open_store(folder)
            generate_dataset(scratch, "exam", cases=cases or DEFAULT_CASES, seed=seed, progress=progress)
            return ExaminerTest(
                None, seed, RunSpec(), None, tuple(sound_submissions(scratch, list_cases(scratch, "exam")))
            )
    stored = get_run(store, run)
    stored.refuse_if_recorded("examined")
    spec = _reviewing(stored.spec)
    if spec.live and cases is None:
        raise InputError(
            f'The reviewer agent of "{run}" is {spec.producer}, which would be asked some {len(DEFECTS)} times per '
            f"case. Say how many cases with {option('cases')}."
        )
    chosen = planned_cases(store, stored)[: cases or DEFAULT_CASES]
    sound = tuple(sound_submissions(store, chosen, stored.spec.withheld))
    if not all(submission.evidence for _, submission in sound):
        raise InputError(f'The run "{run}" withholds all the evidence, so no finding is sound. Examine another run.')
    return ExaminerTest(stored.name, seed, spec, stored.prompts, sound)


def _reviewing(spec: RunSpec) -> RunSpec:
    """A spec whose one model is the run's reviewer agent. A run without one gets the offline reviewer."""
    if not spec.live or spec.review_agent != "same":
        return RunSpec()
    return spec.model_copy(update={"model": spec.review_model or spec.model, "review_model": None})
