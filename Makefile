# `make run` and `make test` do their own set-up, in .venv.

PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

# The tests start many interpreters, and without cached bytecode each would compile its libraries again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-slow test-all lint bench golden model

run: .venv/installed
	$(BIN)/casebench app $(ARGS)

test: .venv/installed-dev
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: .venv/installed-dev
	$(PYTEST) -m slow $(ARGS)

test-all: .venv/installed-dev
	$(PYTEST) $(ARGS)

# After raising a version in core/support/versions.py. What is already recorded stays as it is.
golden: .venv/installed-dev
	PYTHONPATH=tests $(BIN)/python -m support.golden

# Fit the offline analyst's model. DATA is a folder with nab/, aiops/ and services/ (see docs/benchmarks.md).
model: .venv/installed-dev
	$(BIN)/pip install --disable-pip-version-check -e '.[training]'
	PYTHONPATH=tests $(BIN)/python tests/training/fit.py $(DATA)

# Long, and outside CI. INSPECT names the Python of another environment that has inspect-ai, LARGE a folder in which to
# keep the 100,000 cases for the next time, and DATA the folder of real data (see docs/benchmarks.md).
BENCH := $(BIN)/python tests/benchmarks
bench: .venv/installed-dev
	$(BENCH)/workbench.py $(if $(LARGE),--keep $(LARGE))
	$(BENCH)/harness.py $(if $(INSPECT),--inspect $(INSPECT))
	for name in models scale importing wide_files updating throughput faults analyst deep checking; do \
		echo "== $$name"; $(BENCH)/$$name.py || exit; \
	done
ifdef DATA
	$(BIN)/pip install --disable-pip-version-check -e '.[training]'
	$(BENCH)/detection.py $(DATA)/nab
	$(BENCH)/services.py $(DATA)/services
	$(BENCH)/slices.py $(DATA)/slices
	$(BENCH)/estimated_auc.py $(DATA)/census
	$(BENCH)/held_out.py $(DATA)
endif

# mypy finds a package only in a folder of its name, so it is given a link of that name.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	link=$$(mktemp -d) && trap 'rm -r "$$link"' EXIT && ln -s "$(CURDIR)" "$$link/casebench" && cd "$$link" && \
		"$(CURDIR)/$(BIN)/mypy" --config-file casebench/pyproject.toml --cache-dir casebench/.mypy_cache --strict -p casebench

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Casebench needs Python 3.11 or newer: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --disable-pip-version-check -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --disable-pip-version-check --no-compile -e '.[dev]'
	touch $@ .venv/installed
