PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt

.PHONY: demo test pytest lint bench constraints

demo: $(VENV)/.train
	$(BIN)/python train.py --variant kids --minutes 1 --seed 0 --out $(DEMO_RUN)
	$(BIN)/python evaluate.py $(DEMO_RUN) greedy random --variant kids --games 2000 --seed 0

# A folder of its own each time, so that no earlier run is overwritten.
DEMO_RUN := runs/demo-$(shell date +%Y%m%d-%H%M%S)

test: lint pytest

pytest: $(VENV)/.dev
	$(BIN)/python -m pytest -rs --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.dev
	$(BIN)/sequence bench

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# The stamps .train and .dev stand for the extras of those names.
$(VENV)/.train $(VENV)/.dev: $(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into $(VENV); the first time, this takes a few minutes."
	$(PIP) --editable ".[$*]"
	touch $@

# Lock the versions that are installed now.
constraints:
	$(BIN)/python scripts/lock.py > constraints.txt
