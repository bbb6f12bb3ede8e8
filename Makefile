PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := -m pip install --quiet --no-compile
PIP := $(BIN)/python $(INSTALL) --constraint constraints.txt
PARALLEL := --numprocesses auto --maxprocesses 4 --dist worksteal
# Bytecode is written as modules are first used. Without it, each of the tests' many processes
# would take three times as long to start.
unexport PYTHONDONTWRITEBYTECODE
# Make it empty to take the usual build of torch, which can use a GPU.
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

.PHONY: demo test pytest quick lint docs lowest frameworks soak bench constraints

demo: $(VENV)/.train
	$(BIN)/python train.py --variant kids --minutes 1 --seed 0 --out $(DEMO_RUN)
	$(BIN)/python evaluate.py $(DEMO_RUN) greedy random --variant kids --games 2000 --seed 0

# A folder of its own each time, so that no earlier run is overwritten.
DEMO_RUN := runs/demo-$(shell date +%Y%m%d-%H%M%S)

test: lint docs pytest

pytest: $(VENV)/.dev
	$(BIN)/python -m pytest -rs $(PARALLEL)

quick: $(VENV)/.dev
	$(BIN)/python -m pytest -m "not slow" $(PARALLEL)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.dev
	$(BIN)/python scripts/site_pages.py
	$(BIN)/zensical build --clean --strict

# The quick tests, on a base install at the lowest versions. Those need Python 3.11 or 3.12.
lowest: .venv-lowest/.installed
	.venv-lowest/bin/python -m pytest -m "not slow" --without-extras -p no:cacheprovider

# TorchRL and RLlib. Ray pins Gymnasium, so they get an environment of their own.
frameworks: .venv-frameworks/.installed
	.venv-frameworks/bin/python -m pytest -rs tests/adapters/test_frameworks.py

# The kernels against the plain model. Those that it compiles for random variants are not kept.
MINUTES ?= 10
SEED ?= 0
soak: $(VENV)/.dev
	cache=$$(mktemp -d) && trap 'rm -rf "$$cache"' EXIT && cd tests && NUMBA_CACHE_DIR=$$cache \
		$(abspath $(BIN))/python -m reference.soak --minutes $(MINUTES) --seed $(SEED)

bench: $(VENV)/.dev
	$(BIN)/sequence bench

# Lock the versions that are installed now.
constraints:
	$(BIN)/python scripts/lock.py > constraints.txt

# On Linux, PyPI's torch brings CUDA. Take the CPU build first, into the environment $(1): from
# where pip looks already, or else from PyTorch's index.
define cpu_torch
	@try="$(1)/bin/python $(INSTALL) --constraint constraints.txt --no-deps --retries 0 --timeout 20"; \
	[ "$$(uname)" != Linux ] || [ -d $(1)/lib/python*/site-packages/torch ] || { \
		[ -n "$(TORCH_INDEX)" ] && { \
			$$try "$$(sed -n 's/^\(torch==[^;]*\).*/\1+cpu/p' constraints.txt)" || \
			$$try --index-url "$(TORCH_INDEX)" torch; \
		} >/dev/null 2>&1; \
	} || echo "Not taking the CPU build of torch. The usual one brings CUDA: about 3 gigabytes to download."
endef

$(BIN)/python .venv-frameworks/bin/python: %/bin/python:
	$(PYTHON) -m venv $*

# The stamps .train and .dev stand for the extras of those names.
$(VENV)/.train $(VENV)/.dev: $(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into $(VENV); the first time, this takes a few minutes."
	$(call cpu_torch,$(VENV))
	$(PIP) --editable ".[$*]"
	touch $@

.venv-lowest/.installed: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(PYTHON) scripts/lock.py --lowest > $(@D)/lowest.txt
	$(@D)/bin/python $(INSTALL) --constraint $(@D)/lowest.txt --editable . httpx hypothesis pytest
	touch $@

.venv-frameworks/.installed: pyproject.toml | .venv-frameworks/bin/python
	$(call cpu_torch,$(@D))
	$(@D)/bin/python $(INSTALL) --editable ".[train,torchrl,rllib]" array-api-compat hypothesis pytest
	touch $@
