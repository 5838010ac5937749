from casebench.core.store.datasets import list_datasets
from casebench.pages.data import JOB
from support.workbench import DEMO_RUN, text_of, visit


def test_generating_under_the_name_of_a_run_is_refused_with_nothing_stored(demo):
    before, app = list_datasets(demo), visit("data")
    app.number_input(key="generate-cases").set_value(3)
    next(each for each in app.text_input if each.value == "synthetic").set_value(DEMO_RUN)
    app.button(key="generate").click().run()
    app.session_state[JOB].join(60)
    assert f'The run "{DEMO_RUN}" belongs to the dataset "demo"' in text_of(app.run())
    assert list_datasets(demo) == before
