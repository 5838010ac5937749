"""Keep what a release wrote and offered.

On its commit, run: PYTHONPATH=tests python tests/compatibility/record_release.py NAME
It writes tests/fixtures/release-NAME once. The folder of an earlier release is never made again.
"""

import json
import lzma
import os
import shutil
import signal
import sys
import threading
import time
from contextlib import chdir, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from casebench import RunStopped, Workspace
from casebench.core.cli import main
from casebench.core.review.assignments import assign
from casebench.core.review.blind import commit_verdict
from casebench.core.review.dossier import open_dossier
from casebench.core.store.workspace import open_store
from casebench.data.samples import sample_file
from support import surface
from support.predictions import ROWS, predictions
from support.workspaces import metrics_csv

CLUMSY = "support.clumsy_agent:Agent"
CONTRACT = """
name = "assisted"
scope = "Sort alerts for reviewers."
owner = "Model Risk"
registered_before_run = true
prohibited = ["denied_read", "duplicate_result"]

[representative]
dataset = "exam"
thresholds = { accuracy = { at_least = 0.7 } }
"""
GRID = 'name = "small"\ncases = 8\n[axes]\ntool_budget = [6, 2]\n'


def command(*arguments):
    assert main([*arguments, "--workspace", "workspace"]) == 0, arguments


def triage(workspace):
    """The second import corrects a value behind a decided case."""
    Path("risk.csv").write_text(metrics_csv(70, changed={35: 0.2}))
    Path("alerts.csv").write_text("timestamp\n2026-01-31\n2026-02-05\n2026-02-21\n2026-02-25\n")
    workspace.triage("risk.csv", alerts="alerts.csv")
    first, second, third, _ = workspace.cases("triage").case_id
    workspace.decide("triage", first, "uncertain", reviewer="Model Risk")
    workspace.decide("triage", second, "approve", reviewer="Model Risk", note="A bad batch, since reloaded.")
    workspace.decide("triage", third, "revise", reviewer="Validation", note="Größer als gedacht", severity="medium")
    Path("risk.csv").write_text(metrics_csv(70, changed={35: 0.2, 45: 0.06}))
    workspace.triage("risk.csv", alerts="alerts.csv")

    extras = {role: sample_file(role) for role in ("events", "labels", "rules")}
    waiting = workspace.triage(sample_file("metrics"), dataset="sample", **extras)
    assign(open_store("workspace"), [waiting.case_id[0]], "Validation", "Model Risk")
    command("settings", "--second-person", "on", "--reviewer", "Model Risk")
    serious = waiting.case_id[waiting.severity == "high"].iloc[0]
    workspace.decide("sample", serious, "reject", reviewer="Model Risk", note="Expected after the migration.")
    command("settings", "--second-person", "off", "--reviewer", "Model Risk")

    log, reference = predictions(8), predictions(8, seed=1)
    log.loc[7 * ROWS :, "age"] += 15
    log.loc[7 * ROWS :, "y"] = log.y[:ROWS].to_numpy()
    log.to_csv("log.csv", index=False)
    reference.to_csv("reference.csv", index=False)
    options = {"reference": "reference.csv", "score": "score", "target": "y", "id": "id", "window_rows": ROWS}
    workspace.import_predictions("log.csv", dataset="log", cases="latest", **options)
    workspace.run("log", "log")


def evaluate(workspace):
    Path("contract.toml").write_text(CONTRACT)
    command("contract", "contract.toml")
    workspace.generate("exam", cases=60, seed=1)
    workspace.generate("traps", cases=14, seed=1, challenge=True)
    workspace.run("exam", "base")
    workspace.run("exam", "single", architecture="single-shot")
    workspace.run("traps", "faulty", faults=0.5, trials=2, withheld=["recovery"], tool_budget=3)
    workspace.run("traps", "clumsy", provider=CLUMSY, review_agent="offline", tool_budget=12, limit=2, confirm=True)
    command("sign-off", "base", "--spec", "contract.toml", "--reviewer", "Head of Risk")
    command("failures", "faulty", "--reveal", "Validation")
    command("regression", "add", workspace.cases("traps").case_id[0], "--reviewer", "Validation")
    threading.Thread(target=interrupt, daemon=True).start()
    with suppress(RunStopped):
        workspace.run("exam", "unfinished")
    assert 0 < len(workspace.findings("unfinished")) < 60


def interrupt():
    while signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        time.sleep(0.005)
    time.sleep(0.08)
    os.kill(os.getpid(), signal.SIGINT)


def certify(workspace):
    """The certificate of "base" has passed one audit. That of "single" was revoked by its audits."""
    for run, architecture, seed in (("base", "tool-using", 2), ("single", "single-shot", 3)):
        assert workspace.certify(run, alpha=0.2, reviewer="Head of Risk")["certified"]
        name = f"under-{run}"
        workspace.generate(name, cases=15 if run == "base" else 36, seed=seed)
        workspace.run(name, name, architecture=architecture, certificate=run, audit_share=1.0)
        findings = workspace.findings(name)
        audits = list(findings.case_id[findings.disposition == "auto_dismissed"])
        if run == "base":
            store = open_store("workspace")
            commit_verdict(store, open_dossier(store, name, audits[0]), "Validation", False)
            workspace.decide(name, audits[0], "approve", reviewer="Validation")
        else:
            for case_id in audits:
                workspace.decide(name, case_id, "reject", reviewer="Validation", note="This one is real.")
            assert workspace.certify(run, alpha=0.2)["revoked"]
    command("auto-dismissal", "off", "--reviewer", "Head of Risk")
    command("auto-dismissal", "on", "--reviewer", "Head of Risk")


def outputs(workspace):
    """By command line. Those that write to the workspace get a copy."""
    lines = ["export decisions", "export decisions triage"]
    for dataset in ("triage", "sample", "log", "traps"):
        lines += [f"export {kind} {dataset}" for kind in ("cases", "observations", "evidence", "truth")]
    for run in ("triage", "sample", "log", "base", "faulty", "clumsy", "unfinished", "under-base", "under-single"):
        lines.append(f"export findings {run}")
    lines += [f"export {kind} {run}" for kind in ("transcripts", "attempts") for run in ("triage", "clumsy")]
    reports = ["score base", "score faulty", "score triage", "compare base single", "history base", "failures faulty"]
    reports += ["failures faulty --reveal Validation", "gate base --spec contract.toml", "replay faulty"]
    reports += ["certify base --alpha 0.2", "certify single --alpha 0.2", "counterfactuals sample", "report sample"]
    reports += ["examine --cases 2", "study grid.toml", f"judge triage --provider {CLUMSY} --yes"]
    Path("grid.toml").write_text(GRID)
    copy = shutil.copytree("workspace", "copy")
    found = {f"{line} --format jsonl": None for line in lines} | {f"{line} --json": None for line in reports}
    found = {line: surface.printed(copy, *line.split()) for line in found}
    assert all(code < 2 for code, _ in found.values()), {line: code for line, (code, _) in found.items()}
    return {"verify": workspace.verify(), "commands": found}


def record(folder):
    folder.mkdir()
    with TemporaryDirectory() as scratch, chdir(scratch):
        workspace = Workspace("workspace")
        for part in (triage, evaluate, certify):
            part(workspace)
        workspace.backup(folder / "backup.zip")
        shutil.make_archive(folder / "workspace", "xztar", "workspace", owner="root", group="root")
        (folder / "outputs.json.xz").write_bytes(lzma.compress(json.dumps(outputs(workspace)).encode()))
        for name in ("risk.csv", "alerts.csv", "contract.toml", "grid.toml"):
            shutil.copy(name, folder)
    offered = {"commands": surface.commands(), "python": surface.python_names()}
    (folder / "surface.json").write_text(json.dumps(offered, indent=1) + "\n")


if __name__ == "__main__":
    record(Path(__file__).resolve().parents[1] / "fixtures" / f"release-{sys.argv[1]}")
