# Every target sets up what it needs in .venv. BASE_PYTHON must be 3.11 or newer.
BASE_PYTHON ?= python3
VENV ?= .venv
WINE_HOME ?= $(VENV)/wine
PYTHON = $(VENV)/bin/python

# Each of these files stands for "installed, with this extra".
INSTALLED = $(VENV)/.installed
PEERS = $(VENV)/.installed-peers
TEST = $(VENV)/.installed-test
DEV = $(VENV)/.installed-dev

.PHONY: demo install test test-lowest test-portable test-windows lint docs clean

demo: $(INSTALLED)
	$(VENV)/bin/segtool segment-pdc sample_images/*.jpg sample_images/mosaic.png -k 3 -o segtool-out/demo

install: $(INSTALLED)
	@echo "Run $(VENV)/bin/segtool --help"

test: $(TEST)
	$(PYTHON) -m pytest -q $(ARGS)

# Kernels and workers as Windows and macOS have them.
test-portable: $(TEST)
	SEGTOOL_NUMBA_CACHE=1 SEGTOOL_SPAWN=1 $(PYTHON) -m pytest -q $(ARGS)

# Windows' own Python and wheels, under Wine. They are installed in WINE_HOME.
test-windows:
	BASE_PYTHON=$(BASE_PYTHON) .ci/windows $(WINE_HOME) -m pytest -q -rs --timeout 1200 $(ARGS)

# Each lower bound of pyproject.toml becomes that exact version.
test-lowest:
	$(BASE_PYTHON) -m venv $(VENV)/lowest
	grep -Eo '"[a-z-]+>=[0-9.]+"' pyproject.toml | tr -d '"' | sed 's/>=/==/' > $(VENV)/lowest/pins.txt
	$(VENV)/lowest/bin/pip install --quiet --disable-pip-version-check -c $(VENV)/lowest/pins.txt --editable ".[test]"
	$(VENV)/lowest/bin/python -m pytest -q $(ARGS)

lint: $(DEV)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

docs: $(INSTALLED)
	$(PYTHON) -X utf8 -c "from segtool.settings.reference import reference_page; print(reference_page())" > docs/settings.md

clean:
	rm -rf build dist segtool.egg-info .mypy_cache .ruff_cache .pytest_cache .hypothesis .import_linter_cache

$(INSTALLED): pyproject.toml
	$(BASE_PYTHON) -m venv $(VENV)
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.installed-%: $(INSTALLED)
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@touch $@

include benchmarks/benchmarks.mk
include figures/figures.mk
-include calibration/calibration.mk
