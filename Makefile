# `make book` and `make test` create .venv the first time. Choose an interpreter with PYTHON=...
SUPPORTED := import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 12))
PYTHON ?= $(or $(shell for name in python3 python3.12 python3.11 python3.10; do \
	$$name -c '$(SUPPORTED)' 2>/dev/null && echo $$name && break; done),python3)
BIN := .venv/bin

.PHONY: book test lint lab install clean

book: install
	$(BIN)/pacdgp book $(ARGS)

test: install
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: install
	JUPYTER_PREFER_ENV_PATH=1 $(BIN)/jupyter lab notebooks

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c '$(SUPPORTED)' || { \
		echo "pacdgp needs Python 3.10, 3.11 or 3.12, but $(PYTHON) is $$($(PYTHON) -V 2>&1)."; \
		echo "Name one with 'make PYTHON=python3.12', or use conda with environment.yml."; \
		exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--constraint constraints.txt --editable ".[dev]"
	touch $@

clean:
	rm -rf _build dist
