PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check
MINOR = $(shell $(BIN)/python -c 'import sysconfig; print(sysconfig.get_python_version())')
SOURCES := $(shell find host -name '*.py')

.PHONY: all demo test test-losses test-trainer lint micropython programs flash install uninstall bench tune trainer models heads fallback lock clean

all: .venv/.compiled

demo: all
	$(BIN)/camop demo

test: all .venv/.dev micropython programs test-losses
	$(BIN)/pytest -n auto

# PyPI's PyTorch brings gigabytes of CUDA, so these run on conda-forge's, which borrows the rest from .venv.
test-losses: all .venv/pytorch/conda-meta
	PYTHONPATH=host:.venv/lib/python$(MINOR)/site-packages .venv/pytorch/bin/python -m pytest tests/training/test_losses.py

# From folders to int8 models, in the environment that users train in.
test-trainer: all .venv/.dev trainer
	$(BIN)/pytest tests/training/test_trainer.py

lint: all .venv/.dev .venv/.stubs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --config-file tools/mypy-device.ini
	$(BIN)/lint-imports

micropython: .venv/micropython/bin/micropython

# The real peers that the tests talk to. Servers go into .venv, so that none is started on this computer.
programs: $(foreach program,mediamtx mosquitto openssh,.venv/$(program)/conda-meta)
	@command -v chromium >/dev/null && command -v systemd-analyze >/dev/null || { \
		echo "The tests need Chromium and systemd-analyze."; sudo=$$(test $$(id -u) = 0 || echo sudo); $$sudo apt-get update -qq; \
		$$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium systemd >/dev/null; }
	@# As root, sshd insists on a user and an empty folder of its own.
	@test $$(id -u) != 0 || { mkdir -p /var/empty && { id sshd >/dev/null 2>&1 || useradd --system sshd; }; }

flash: $(if $(wildcard /usr/local/bin/camop),,all)
	$(or $(wildcard /usr/local/bin/camop),$(BIN)/camop) flash

install:
	install/install.sh

uninstall:
	install/install.sh remove

# Needs CAMOP_DATA. `make bench ONLY="speed wider"` runs some.
bench: all $(if $(filter peers room_speed lfw presenters,$(or $(ONLY),peers)),.venv-peers/.ready) \
		$(if $(filter rivals,$(or $(ONLY),rivals)),.venv-trackers/.ready)
	$(BIN)/python -m tools.bench $(ONLY)

tune: all
	for controller in paper pid camop; do $(BIN)/python -m tools.tune $$controller || exit; done

# Needs Python 3.11 or 3.12, for TensorFlow. See docs/training.md.
trainer: .venv-train/.ready

# Needs CAMOP_DATA.
models: trainer
	.venv-train/bin/python -m tools.train.export $(ONLY)

# Needs CAMOP_DATA. They read the recognizer, so a new one needs new ones: `CAMOP_MODELS=DIR make heads`.
heads: all
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m tools.train.heads

# Needs CAMOP_DATA.
fallback: all
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m tools.train.fallback

lock: .venv/.dev
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header pyproject.toml -o requirements/run.lock
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --group dev -c requirements/run.lock -o requirements/dev.lock
	$(call lock_for_pi,bookworm,3.11,2_36,1.24.2)
	$(call lock_for_pi,trixie,3.13,2_40,2.2.4)

# A release, its Python, its glibc and its own NumPy. This fails unless everything has an aarch64 wheel.
lock_for_pi = echo numpy==$4 | $(BIN)/uv pip compile -q --no-header --no-annotate pyproject.toml -c - --only-binary :all: \
	--python-version $2 --python-platform aarch64-manylinux_$3 --no-emit-package numpy -o requirements/$1.lock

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
	$(BIN)/python -c 'from camop.vision.cascade.detector import Cascade; Cascade()'  # numba caches its scan
	touch $@

.venv/.dev: .venv/.installed requirements/dev.lock
	$(PIP) -r requirements/dev.lock
	$(PIP) --no-deps picamera2==0.3.38  # for its signatures alone; it needs a Pi to run
	touch $@

.venv/.stubs: .venv/.installed
	$(PIP) --upgrade --target .venv/stubs 'micropython-rp2-rpi_pico-stubs==1.29.*'
	touch $@

.venv/micropython/bin/micropython: | .venv/.dev
	$(BIN)/python -m tools.get_programs micropython==1.29.0

WANTED_mediamtx := ==1.17.1
WANTED_pytorch = '>=2.13' 'libtorch * cpu*' safetensors tqdm python=$(MINOR)
.venv/%/conda-meta: | .venv/.dev
	$(BIN)/python -m tools.get_programs $*$(WANTED_$*)

# Heavy tools stay out of camop's own environment.
.venv-%/.ready: requirements/%.txt
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/pip install --quiet -r $<
	touch $@
