"""The kinds of model whose logs can be read. A task is one file and one line in `TASKS`."""

from casebench.data.errors import InputError
from casebench.data.sources.predictions.options import PredictionLog
from casebench.data.sources.predictions.task import ModelTask
from casebench.data.sources.predictions.tasks import binary, multiclass, regression
from casebench.data.terms import option
from casebench.data.wording import quoted

TASKS: dict[str, ModelTask] = {
    task.name: task
    for task in (
        binary.TASK,
        regression.TASK,
        multiclass.TASK,
    )
}


def task_of(options: PredictionLog) -> ModelTask:
    if (task := TASKS.get(options.task or binary.TASK.name)) is None:
        raise InputError(f"{option('task')}: {quoted(str(options.task))} is no task. Choose from: {', '.join(TASKS)}.")
    if options.score_direction and task is not binary.TASK:
        raise InputError(f"{option('score_direction')} is for the scores of a binary model. Leave it out.")
    return task
