PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo setup dev lint quick test speed docs

demo: setup  ## Measure this machine, load the examples and open the app
	$(BIN)/benchlake demo

setup: .venv/.installed  ## Only create .venv, with .venv/bin/benchlake

dev: .venv/.installed-dev  ## Add the linters and the test tools

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

quick: lint  ## The tests that start no runtime and no browser
	$(BIN)/pytest -q -n 2 -m "not slow"

test: lint  ## Everything
	$(BIN)/pytest -q -n 2 --dist loadfile --no-loadscope-reorder

speed: dev  ## The benchmarks. ONLY="report stats" picks some, and LARGE=1 adds the largest sizes
	$(BIN)/python tests/speed/run.py $(ONLY) $(if $(LARGE),--large)

docs: dev  ## Write docs/reference from the code
	$(BIN)/python tests/reference.py

.venv/.installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("benchlake needs Python 3.11 or newer: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements.txt -e .
	touch $@

.venv/.installed-dev: .venv/.installed requirements-dev.txt
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	touch $@
