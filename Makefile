# Ray has no build for Python 3.15 yet.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: install demo test check long-test fuzz bench

install: .venv/installed

.venv/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/harray demo

# The cluster tests watch how cores are used, so they run alone.
test: install
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder --ignore tests/cluster
	$(BIN)/pytest tests/cluster

check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

long-test: install
	HARRAY_LONG_TESTS=1 $(BIN)/pytest tests/cluster tests/test_interruptions.py tests/test_manual.py

fuzz: install
	$(BIN)/python -m tests.fuzzing 1000000

bench: install
	$(BIN)/pip install --quiet --editable '.[bench]'
	$(BIN)/python -m benchmarks $(ONLY)
