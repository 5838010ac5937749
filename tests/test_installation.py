"""The package as a user gets it: installed outside the checkout, from a wheel or from a git URL."""

import os
import shutil
import site
import subprocess
import sys
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest

from support.browser import casebench_app, chromium, serving, settle, tab

ROOT = Path(__file__).resolve().parents[1]
SHIPPED = ("__init__.py", "app.py", "py.typed", ".streamlit/config.toml", "core", "data", "evidence", "pages")
PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")
# The build uses this environment's setuptools and the result its libraries, so that nothing is downloaded.
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation")


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHONPATH", "GIT_"))}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def source_files(root, names):
    paths = [path for name in names for path in (root / name, *(root / name).rglob("*"))]
    files = [path.relative_to(root) for path in paths if path.is_file() and "__pycache__" not in path.parts]
    return {file.as_posix() for file in files if not file.name.startswith(".")}


def copy_source(folder):
    """A copy, because a build leaves files in its source tree and reuses stale ones."""
    for name in source_files(ROOT, (*SHIPPED, "pyproject.toml", "README.md")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    return folder


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*PIP, "wheel", *OFFLINE, copy_source(folder / "source"), cwd=folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    if not shutil.which("git"):
        pytest.skip("git is not installed.")
    source = copy_source(tmp_path_factory.mktemp("repository"))
    shutil.copy(ROOT / ".gitignore", source)
    git = ("git", "-c", "user.name=Tests", "-c", "user.email=tests@example.invalid", "-c", "commit.gpgsign=false")
    for step in (["init"], ["add", "."], ["commit", "-m", "Source"]):
        run(*git, *step, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.fixture(scope="module", params=["wheel", "git_url"])
def installed(request, tmp_path_factory):
    """The Python of a new environment, a folder to work in, and what `triage --sample` printed there."""
    folder = tmp_path_factory.mktemp("installed")
    venv.create(folder / "venv", symlinks=True)
    python = folder / "venv" / "bin" / "python"
    # A folder named in a .pth file has its own .pth files ignored, and so the editable checkout stays out of sight.
    [packages] = (folder / "venv").glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    source = request.getfixturevalue(request.param)
    run(python, *PIP[1:], "install", *OFFLINE, "--ignore-installed", "--no-compile", source, cwd=folder)
    assert run(python, "-c", "import casebench; print(casebench.__file__)", cwd=folder).startswith(str(packages))
    printed = run(python.with_name("casebench"), "triage", "--sample", "--workspace", "workspace", cwd=folder)
    return python, folder, printed


@pytest.mark.slow
def test_the_wheel_holds_every_source_and_data_file_and_nothing_else(wheel):
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == {f"casebench/{name}" for name in source_files(ROOT, SHIPPED)}


def test_every_listed_package_exists():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert [name for name in listed if not ROOT.joinpath(*name.split(".")[1:], "__init__.py").exists()] == []


@pytest.mark.slow
def test_the_installed_command_triages_its_own_sample(installed):
    _, _, printed = installed
    assert "credit_risk / auc" in printed


@pytest.mark.slow
def test_the_installed_app_serves_every_page(installed):
    python, folder, _ = installed
    pages = sorted({path.stem for path in (ROOT / "pages").glob("*.py")} - {"__init__"})
    with (
        chromium() as browser,
        serving(folder / "workspace", casebench_app(python), folder) as url,
        tab(browser) as page,
    ):
        headings = set()
        page.goto(f"{url}/{pages[-1]}")
        for name in pages:
            settle(page)
            before = page.locator("h1").first.inner_text()
            if name == "model":
                # It is not in the sidebar: the list of models leads to it.
                page.goto(f"{url}/model?dataset=sample")
            else:
                page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()
            page.wait_for_function("old => (document.querySelector('h1')?.innerText ?? old) !== old", arg=before)
            settle(page)
            assert page.locator('[data-testid="stException"], [data-testid="stAlertContentError"]').count() == 0, name
            assert "cannot be shown" not in page.inner_text("body"), name
            headings.add(page.locator("h1").first.inner_text())
        assert len(headings) == len(pages) >= 4
