import pytest

from casebench.core.store.series import load_world
from support.browser import press, settle, upload
from support.logs import log_csv
from support.workspaces import day

pytestmark = pytest.mark.slow
AREAS = ("north", "south")


def csv(name, content):
    return {"name": name, "mimeType": "text/csv", "buffer": content}


def loans(days):
    """The north's rate falls on day 33."""
    rates = ((n, area, 0.7 + n % 3 / 500 - 0.2 * (n >= 33 and area == "north")) for n in days for area in AREAS)
    return "\n".join(["date,area,rate,loans", *(f"{day(n)},{area},{rate:.3f},900" for n, area, rate in rates)]).encode()


def test_two_weeks_of_metrics_and_of_a_log_each_extend_one_model(reviewed, page, serve):
    url, go = serve(reviewed), page.get_by_role("button", name="Import and triage")

    def begin(name, content):
        page.goto(f"{url}/data")
        upload(page, "Metric histories", csv(name, content))
        go.wait_for()
        settle(page)

    def reach_queue(dataset):
        settle(page)
        go.click()
        page.wait_for_url(f"**/queue?*run={dataset}*")
        page.get_by_role("link", name="Open incident").first.wait_for()

    def lengths(dataset):
        return {tuple(one.key): len(one) for one in load_world(reviewed, dataset, dataset).series}

    begin("loans_2026-01-30.csv", loans(range(30)))
    page.get_by_role("combobox", name="Dataset").first.fill("lending")
    page.keyboard.press("Enter")
    page.get_by_text("This makes the dataset “lending”").wait_for()
    settle(page)
    page.get_by_role("combobox", name="Sample size").click()
    page.get_by_role("option", name="loans").click()
    page.get_by_text("Understood: 2 series").wait_for()
    press(page, go, "The dataset “lending” has 0 cases")

    begin("loans_2026-02-06.csv", loans(range(30, 37)))
    page.get_by_text("14 values, which extend 2 stored series").wait_for()
    reach_queue("lending")
    assert lengths("lending") == {("loans_2026-01-30", "rate", area): 37 for area in AREAS}

    reference = csv("reference.csv", log_csv([0, 1]))
    begin("scored_2026W04.csv", log_csv([2]))
    upload(page, "Reference", reference)
    page.get_by_text("Derived from the log, in windows of 1 day").wait_for()
    press(page, go, "The dataset “triage” has 0 cases")

    begin("scored_2026W05.csv", log_csv([3], broken=True))
    upload(page, "Reference", reference)
    page.get_by_text("This adds to “triage”").wait_for()
    reach_queue("triage")
    assert {model for model, *_ in lengths("triage")} == {"scored_2026W04"}
    assert lengths("triage")["scored_2026W04", "auc", "all"] == 28
