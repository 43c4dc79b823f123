PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# Files run in their own order, so that a folder's tests share its servers.
PYTEST := $(BIN)/pytest --dist loadfile --no-loadscope-reorder
# These tests often wait for another process, so they keep more workers busy than there are cores.
WORKERS ?= 3
PYTEST_WAITING := PATH="$(CURDIR)/.tools/bin:$$PATH" $(PYTEST) --numprocesses $(WORKERS)
# These run a second time, on PostgreSQL. For all: make test-services ON_POSTGRES=tests
ON_POSTGRES ?= tests/isolation tests/memory tests/auth tests/server/oauth

# Or else every worker would compile every module again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-slow test-services test-programs test-postgres lint pins

run: .venv/installed
	$(BIN)/memhold serve

# Needs nothing but Python.
test: .venv/installed-dev
	$(PYTEST) --numprocesses auto --maxprocesses 4 -m "not services and not slow"

# So does this: whole processes, and the long searches for leaks between callers.
test-slow: .venv/installed-dev
	$(PYTEST_WAITING) -m "slow and not services"

# Needs the programs that .ci/install-services lists on PATH.
test-services: test-programs test-postgres

test-programs: .venv/installed-dev
	$(PYTEST_WAITING) -m services

test-postgres: .venv/installed-dev
	$(PYTEST_WAITING) -m "not services" --postgres $(ON_POSTGRES)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry memhold

# Needs uv. Existing pins are kept where they still fit, and must have wheels for macOS and Windows.
pins:
	uv pip compile --quiet --all-extras --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --output-file constraints.txt
	for platform in x86_64-apple-darwin aarch64-apple-darwin x86_64-pc-windows-msvc; do \
		MACOSX_DEPLOYMENT_TARGET=14.0 uv pip compile --quiet --python-version 3.11 --python-platform $$platform \
			--only-binary :all: --constraint constraints.txt pyproject.toml >/dev/null || exit 1; \
	done

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "memhold needs Python 3.11 or later: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[anthropic,dev,langgraph,otel,postgres]'
	touch $@ .venv/installed
