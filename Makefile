PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-systemd lint bench lock

demo: .venv/runtime-installed
	@$(BIN)/carpus demo $(if $(PORT),--port $(PORT))

# More workers than cores, as many tests wait on timers. tests/conftest.py orders the files.
test: .venv/all-installed
	$(BIN)/pytest --numprocesses 4 --dist loadfile --no-loadscope-reorder

# As root, with debootstrap and systemd-nspawn.
test-systemd: .venv/all-installed
	$(BIN)/pytest tests/deployment/under_systemd.py

lint: .venv/all-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/all-installed .venv/peer/installed
	$(BIN)/python -m benchmarks --peer-python .venv/peer/bin/python

lock: .venv/all-installed
	$(BIN)/uv pip compile pyproject.toml --extra train --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.txt
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --constraints requirements.txt \
		--output-file requirements-dev.txt

$(BIN)/pip:
	@$(PYTHON) deploy/check_python.py
	$(PYTHON) -m venv .venv

# The pins are constraints here, so the demo does not wait for TensorFlow.
.venv/runtime-installed: pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing Carpus into .venv"
	@$(BIN)/pip install --quiet --constraint requirements.txt --editable .
	@touch $@

.venv/all-installed: pyproject.toml requirements-dev.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --requirement requirements-dev.txt --editable .
	@touch $@

# The peer needs numpy 1, so it gets an environment of its own.
.venv/peer/installed: benchmarks/peer-requirements.txt
	$(PYTHON) -m venv .venv/peer
	.venv/peer/bin/pip install --quiet --requirement $<
	@touch $@
