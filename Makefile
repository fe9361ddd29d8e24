PYTHON ?= python3
SCORECARD ?= ../shared/scorecard.py
SEQUENCES ?= ../shared/sequences
VENV ?= .venv
BIN = $(VENV)/bin
TRACKER_TESTS = test/features test/learning test/algorithms $(wildcard test/test_tracker*.py)

.PHONY: demo test

demo: $(VENV)/.demo
	$(BIN)/ocst demo

test: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m pytest
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(abspath $(VENV))/boundscheck $(BIN)/python -m pytest $(TRACKER_TESTS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[ros]"
	touch $@

$(VENV)/.test: setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[ros,test,test-ros,lint]"
	touch $@
