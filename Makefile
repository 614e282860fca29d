PYTHON ?= python3
PINNED := $(shell cat .python-version)
UV := .tools/bin/uv
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# Price files that may not be redistributed, where a copy lies beside the checkout.
export PRICELAB_DATA ?= $(abspath $(wildcard ../shared/data/papers))
export PRICELAB_SAMPLES ?= $(abspath $(wildcard ../shared/data))

.PHONY: reproduce check test lint lab bench notebooks reference install lock

reproduce: install
	$(BIN)/pricelab reproduce $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Lint, types, and the tests that start no kernel, browser, cluster or install.
check: lint
	$(PYTEST) -m "not integration" $(ARGS)

test: lint
	$(PYTEST) $(ARGS)

lab: install
	$(BIN)/pricelab lab $(ARGS)

bench: install .tools/peers/.installed .tools/chronos/.installed
	$(BIN)/python -m benchmarks --peer-python .tools/peers/bin/python --chronos-python .tools/chronos/bin/python \
		$(if $(PRICELAB_SAMPLES),--files "$(PRICELAB_SAMPLES)/panel") $(ARGS)

# Stores fresh outputs in the notebooks.
notebooks: install
	$(BIN)/python tools/refresh_notebooks.py $(ARGS)

reference: install
	$(BIN)/python tools/write_reference.py

install: .venv/.installed

lock: $(UV)
	$(UV) pip compile --quiet pyproject.toml --all-extras --universal --python-version $(PINNED) \
		--generate-hashes --no-annotate --custom-compile-command "make lock" -o requirements.lock $(ARGS)

# Any Python can bring uv. It starts outside the checkout, where pyenv would insist on the pinned one.
$(UV):
	cd / && $(PYTHON) -m venv "$(CURDIR)/.tools"
	.tools/bin/python -m pip install --quiet --disable-pip-version-check uv==0.14.1

# uv finds the pinned Python, or fetches it. An environment made with another one is replaced.
.venv/.python-$(PINNED): | $(UV)
	$(UV) venv --quiet --clear --python $(PINNED) .venv
	touch $@

.venv/.installed: requirements.lock pyproject.toml .venv/.python-$(PINNED) | $(UV)
	$(UV) pip sync --quiet --python $(BIN)/python --compile-bytecode requirements.lock
	$(UV) pip install --quiet --python $(BIN)/python --no-deps --editable .
	touch $@

.tools/peers/.installed: benchmarks/peers.txt .python-version | $(UV)
	$(UV) venv --quiet --clear --python $(PINNED) .tools/peers
	$(UV) pip install --quiet --python .tools/peers/bin/python --compile-bytecode -r benchmarks/peers.txt
	touch $@

# PyTorch is some gigabytes, so it is fetched only if there are files to score. Without it, that rival is skipped.
.tools/chronos/.installed: benchmarks/chronos.txt .python-version | $(UV)
	-$(if $(PRICELAB_SAMPLES)$(findstring --files,$(ARGS)),$(UV) venv --quiet --clear --python $(PINNED) .tools/chronos && \
		$(UV) pip install --quiet --python .tools/chronos/bin/python -r benchmarks/chronos.txt && touch $@)
