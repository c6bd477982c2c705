PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs wheel-check

demo: .venv/.has-demo
	$(BIN)/python tools/demo.py

test: .venv/.has-test
	$(BIN)/python -m pytest -n auto --maxprocesses 4

lint: .venv/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.has-docs
	$(BIN)/mkdocs build

# Needs micromamba, for the newest Python.
wheel-check: .venv/.has-uv
	$(BIN)/python tools/check_install.py

.venv/.has-uv: | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv
	touch $@

.venv/.has-demo: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# Installs the project with the extra of that name, and again whenever setup.cfg changes.
.venv/.has-%: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv
