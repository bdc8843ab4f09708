PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo setup test test-slow test-all lint bench train lock

demo: setup
	@$(BIN)/rehear demo

setup: .venv/ready

.venv/ready: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Rehear needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	@touch $@

PYTEST := $(BIN)/python -m pytest --numprocesses 2 --dist loadgroup

test: setup
	$(PYTEST) -m "not slow"

# Kafka, the console, packaging, the fault runs, the API through its other doors, and long tests.
test-slow: setup
	$(PYTEST) -m slow

test-all: test test-slow

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The peers have an environment of their own, since their pins and Rehear's disagree.
bench: setup .venv/peers/ready
	@test -n "$(DATA)" || { echo "Name the suite: make bench DATA=path/to/locomo.jsonl.gz"; exit 2; }
	$(BIN)/python benchmarks/speed.py "$(DATA)" --peers .venv/peers/bin/python $(FLAGS)

.venv/peers/ready: benchmarks/peers.lock | .venv/ready
	$(PYTHON) -m venv .venv/peers
	.venv/peers/bin/python -m pip install --quiet --requirement benchmarks/peers.lock
	@touch $@

# Only training needs torch, so it has an environment of its own.
train: .venv/training/ready
	.venv/training/bin/python -m training $(FLAGS)
	.venv/training/bin/python -m training.evaluate
	.venv/training/bin/python -m training.evaluate_briefs

.venv/training/ready: requirements.lock | .venv/ready
	@command -v micromamba >/dev/null || { echo "Install micromamba, which fetches torch for the CPU"; exit 2; }
	micromamba create --quiet --yes --prefix .venv/training --channel conda-forge python=3.11 pytorch-cpu=2.13 pip
	.venv/training/bin/python -m pip install --quiet --requirement requirements.lock onnx==1.24.* sympy
	.venv/training/bin/python -m pip install --quiet --no-deps --editable .
	@touch $@

# Needs uv on the PATH.
lock:
	uv pip compile --quiet --universal --all-extras --python-version 3.11 --only-binary :all: \
		--no-header --no-annotate pyproject.toml --output-file requirements.lock
