PYTHON ?= python3
BIN := .venv/bin
PORT ?= 8000
CACHE_SIZES ?= 0 1
PARALLEL := -n auto --maxprocesses 4 --dist loadfile
PINS := pyproject.toml requirements.txt package-lock.json hatch_build.py

.PHONY: demo test test-slow test-caches test-stores drills drills-essential lint format requirements

demo: .venv/installed
	$(BIN)/companymind up --demo --port $(PORT)

test: .venv/installed-dev
	$(BIN)/pytest $(PARALLEL) -m 'not slow and not drill'

test-slow: .venv/installed-dev
	$(BIN)/pytest $(PARALLEL) -m 'slow and not drill'

test-caches: .venv/installed-dev
	for size in $(CACHE_SIZES); do \
		$(BIN)/pytest $(PARALLEL) -m 'store and not slow' --cache-size $$size tests/impact || exit; \
	done

test-stores: .venv/installed-dev
	$(BIN)/pytest $(PARALLEL) -m 'store and not drill'

drills: .venv/installed-dev
	$(BIN)/pytest -m drill
	$(BIN)/python -m scripts.check_install git

drills-essential: .venv/installed-dev
	$(BIN)/pytest -m essential

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	COMPANYMIND_DATA_DIR=.cache/mypy-data $(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/installed-dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

requirements: .venv/installed
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		--output-file requirements.txt pyproject.toml

# uv installs the pinned set in seconds, where pip takes minutes. pip is the fallback, since it knows local mirrors.
# The project is always built again, because its build fetches the browser libraries.
INSTALL = $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --reinstall-package companymind \
	-c requirements.txt -e $(1) \
	|| $(BIN)/pip install --quiet -c requirements.txt -e $(1)

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))' \
		|| { echo "Python 3.11 to 3.13 is needed. Name one, as in: make demo PYTHON=python3.13" >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/installed: $(PINS) | $(BIN)/uv
	$(call INSTALL,.)
	@touch $@

.venv/installed-dev: $(PINS) | $(BIN)/uv
	$(call INSTALL,'.[dev]')
	@touch $@ .venv/installed
