"""Release: may this agent be switched on, and how much may it dismiss alone?"""

from casebench.core.workflows.workspace import open_store
from casebench.pages.evaluate.certificate import certificate_panel
from casebench.pages.evaluate.gate import gate_panel
from casebench.pages.shell.context import current_run
from casebench.pages.shell.links import url_choice

_VIEWS = {"gate": "Gate", "certificate": "Certificate"}


def main() -> None:
    store = open_store()
    run = current_run(store)
    if url_choice("view", "View", _VIEWS, segmented=True) == "gate":
        gate_panel(store, run)
    else:
        certificate_panel(store, run)


if __name__ == "__main__":
    main()
