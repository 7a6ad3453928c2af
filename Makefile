PYTHON ?= python3
BIN := .venv/bin
PUBLIC := oomdp oomdp.abstraction oomdp.kool oomdp.worlds oomdp_agents oomdp_perception \
	oomdp_roms oomdp_lab oomdp_lab.experiments oomdp_lab.notebook

.PHONY: demo test test-slow test-lowest traces api lint notebooks

demo: .venv/.base
	$(BIN)/oomdp demo

test: .venv/.dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 -m "not slow"

# Trains from nothing, checks scores, and drives the report and a notebook in Chromium.
test-slow: .venv/.dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 -m slow

# Records the golden traces anew, which test-slow holds the default agent to.
traces: .venv/.dev
	$(BIN)/python tests/helpers/traces.py record

# The tests again, on the lowest version that pyproject.toml allows of each dependency.
test-lowest: .venv/.dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install --quiet --python .venv/lowest --resolution lowest-direct --editable '.[dev]'
	.venv/lowest/bin/pytest -q -n auto --maxprocesses 4 -m "not slow"

# pdoc does not see names that are imported on first use, so they are loaded for it.
api: .venv/.dev
	$(BIN)/python -c 'import oomdp, oomdp_lab, pdoc.__main__; \
		[vars(m).update({n: getattr(m, n) for n in m.__all__}) for m in (oomdp, oomdp_lab)]; \
		pdoc.__main__.cli()' --docformat markdown --output-directory build/api $(PUBLIC)

notebooks: .venv/.notebooks
	$(BIN)/jupyter lab notebooks

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.base: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: make PYTHON=python3.12 ...")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

# One stamp for each extra of pyproject.toml.
.venv/.%: .venv/.base
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@
