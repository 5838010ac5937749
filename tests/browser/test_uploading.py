from support.browser import FINISHED, SETTLED, settle, upload
from support.workspaces import metrics_csv


def test_a_refused_upload_is_corrected_and_leads_to_its_queue(reviewed, page, serve):
    rows = (f"{line},7" for line in metrics_csv(model="checkout").splitlines()[1:])
    content = "\n".join(["timestamp,model,metric,score,other", *rows]).encode()
    url = serve(reviewed)
    page.goto(f"{url}/data")
    upload(page, "Metric histories", {"name": "m.dat", "mimeType": "", "buffer": content})
    page.get_by_text("choose the value column").wait_for()
    settle(page)
    page.get_by_role("combobox", name="Value").click()
    page.get_by_role("option", name="score").click()
    page.get_by_text("Understood: 1 series").wait_for()
    page.get_by_role("button", name="Import and triage").click()
    page.wait_for_url("**/queue?*run=triage*")
    incidents = page.get_by_role("link", name="Open incident")
    incidents.first.wait_for()
    settle(page)
    assert incidents.count() == 1
    assert page.get_by_text("checkout · error").first.is_visible()


def test_a_page_has_not_settled_while_its_uploaders_are_placeholders(reviewed, page, serve):
    url = serve(reviewed)
    held = []
    page.route("**/FileUploader.*.js", lambda route: held.append(route))
    with page.expect_request("**/FileUploader.*.js"):
        page.goto(f"{url}/data")
    page.locator(f"{FINISHED} h1").wait_for()
    assert page.locator("input[type=file]").count() == page.locator(SETTLED).count() == 0
    [route] = held
    route.continue_()
    settle(page)
    assert page.locator("input[type=file]").count() == 5
