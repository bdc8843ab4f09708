PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo setup test lint lock

demo: setup
	@$(BIN)/rehear demo

setup: .venv/ready

.venv/ready: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Rehear needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	@touch $@

test: setup
	$(BIN)/python -m pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs uv on the PATH.
lock:
	uv pip compile --quiet --universal --all-extras --python-version 3.11 --only-binary :all: \
		--no-header --no-annotate pyproject.toml --output-file requirements.lock
