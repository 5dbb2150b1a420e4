# Each target installs what it needs into .venv. The machine needs Python 3.11 to 3.13.

BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --no-compile
# pip would compile every module, which doubles the install's time. Python compiles what it imports
# instead, unless it may not save the result. Some packages ship files that do not compile.
COMPILE := $(if $(PYTHONDONTWRITEBYTECODE),-$(BIN)/python -m compileall -qq -j0 -x /tests/ .venv/lib)

SUITABLE := import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))
PYTHON ?= $(shell for name in python3 python3.13 python3.12 python3.11 python; do \
	$$name -c '$(SUITABLE)' 2>/dev/null && echo $$name && break; done)

HAS_GPU := $(shell nvidia-smi -L 2>/dev/null | grep -m1 -o '^GPU')

.PHONY: help install demo test faults lint bench starter starter-deep need-data .env

help:
	@echo "make demo               watch scams being flagged out of a sample feed"
	@echo "make install            install the feedsift command as $(BIN)/feedsift"
	@echo "make test               run the tests"
	@echo "make faults             break things under traffic, for about twenty minutes"
	@echo "make lint               check style, types and the direction of imports"
	@echo "make bench DATA=DIR     compare the stream's speed with other stacks'"
	@echo "make starter DATA=DIR   rebuild the starter model (starter-deep: its adapter)"

install: .venv/has-feedsift

demo: .venv/has-$(if $(HAS_GPU),deep,feedsift)
	@$(if $(HAS_GPU),FEEDSIFT_MODEL=$${FEEDSIFT_MODEL:-starter-deep}) exec $(BIN)/feedsift demo

test: .venv/has-dev
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

faults: .venv/has-dev
	$(BIN)/python -m pytest tests/faults -m ''
	$(BIN)/python -m pytest --ignore tests/faults -m slow

lint: .venv/has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: need-data .venv/has-peers
	$(BIN)/python -m benchmarks.stream --data "$(DATA)"

starter: need-data .venv/has-feedsift
	$(BIN)/python -m recipe.build "$(DATA)"

starter-deep: need-data .venv/has-deep
	$(BIN)/python -m recipe.build_deep "$(DATA)"

# Adds the passwords that the file lacks, and changes none.
.env:
	@umask 077; touch $@; test -z "$$(tail -c1 $@)" || echo >> $@; \
	for name in KAFKA_PASSWORD REDIS_PASSWORD POSTGRES_PASSWORD ADMIN_TOKEN METRICS_TOKEN \
		GRAFANA_PASSWORD; do grep -Eq "^(export +)?$$name *=" $@ || \
		echo $$name=$$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n') >> $@; done

need-data:
	@test -d "$(DATA)" || { echo "Name the data folder: make $(MAKECMDGOALS) DATA=DIR" >&2; exit 1; }

# A marker is written last, so an interrupted step runs again.
.venv/has-pip:
	@test -x $(BIN)/python || "$(PYTHON)" -c '$(SUITABLE)' 2>/dev/null || { \
		echo "feedsift needs Python 3.11, 3.12 or 3.13. Install one, or name it: make PYTHON=PATH" >&2; \
		exit 1; }
	test -x $(BIN)/python || "$(PYTHON)" -m venv --without-pip .venv
	@$(BIN)/python -m ensurepip >/dev/null || { \
		echo "This Python cannot install pip. On Debian and Ubuntu, install python3-venv." >&2; \
		exit 1; }
	$(INSTALL) --quiet "pip>=25.1"
	@touch $@

.venv/has-feedsift: .venv/has-pip pyproject.toml
	$(INSTALL) --editable .
	$(COMPILE)
	@touch $@

.venv/has-deep: .venv/has-feedsift
	$(INSTALL) --editable ".[deep]"
	$(COMPILE)
	@touch $@

.venv/has-dev: .venv/has-feedsift
	$(INSTALL) --editable ".[deep,english]" --group dev
	$(COMPILE)
	@touch $@

.venv/has-peers: .venv/has-feedsift
	$(INSTALL) --editable . --group peers
	$(COMPILE)
	@touch $@
