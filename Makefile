PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check
SOURCES := $(shell find host -name '*.py')

.PHONY: all demo test lint micropython bench tune models lock clean

all: .venv/.compiled

demo: all
	$(BIN)/camop demo

test: all .venv/.dev micropython
	$(BIN)/pytest -n auto

lint: all .venv/.dev .venv/.stubs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --config-file tools/mypy-device.ini

micropython: .venv/micropython/bin/micropython

# Needs CAMOP_DATA. `make bench ONLY="speed wider"` runs some.
bench: all $(if $(filter peers,$(or $(ONLY),peers)),.venv-peers/.ready)
	$(BIN)/python -m tools.bench $(ONLY)

tune: all
	for controller in paper pid camop; do $(BIN)/python -m tools.tune $$controller || exit; done

# Needs CAMOP_DATA, and Python 3.11 or 3.12 for TensorFlow.
models: .venv-train/.ready
	PYTHONPATH=host .venv-train/bin/python -m tools.train.export

lock: .venv/.dev
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header pyproject.toml -o requirements/run.lock
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --group dev -c requirements/run.lock -o requirements/dev.lock

clean:
	rm -rf .venv .venv-* camop-demo dist

.venv/.installed: pyproject.toml requirements/run.lock
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 14) or sys.exit("camop needs Python 3.11 to 3.13. Name one: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) -r requirements/run.lock
	$(PIP) --no-deps -e .
	touch $@

.venv/.compiled: .venv/.installed $(SOURCES)
	$(BIN)/python -m compileall -q host
	touch $@

.venv/.dev: .venv/.installed requirements/dev.lock
	$(PIP) -r requirements/dev.lock
	touch $@

.venv/.stubs: .venv/.installed
	$(PIP) --upgrade --target .venv/stubs 'micropython-rp2-rpi_pico-stubs==1.29.*'
	touch $@

.venv/micropython/bin/micropython: | .venv/.dev
	$(BIN)/python -m tools.get_micropython

# Heavy tools stay out of camop's own environment.
.venv-%/.ready: requirements/%.txt
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/pip install --quiet -r $<
	touch $@
