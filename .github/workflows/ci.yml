name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    # Debian, because Ubuntu's chromium package is a snap.
    container:
      image: python:3.11-bookworm
      # The full-disk tests mount a small file system in a namespace of their own.
      options: --init --cap-add SYS_ADMIN --security-opt apparmor=unconfined
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0  # the compatibility tests run the released commit
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: git config --global --add safe.directory "$PWD" && bash .ci/run

  # Neither of these two jobs has run yet.
  macos-client:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-latest, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install --constraint constraints.txt --editable ".[dev,postgres]"
      - run: python -m pytest -m "not services" tests/client

  windows-client:
    runs-on: windows-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install --constraint constraints.txt --editable ".[dev]"
      # The shared fixtures start a server, which Windows cannot, so only tests that need none run here.
      - run: >-
          python -m pytest --noconftest tests/client/test_without_a_server.py tests/client/test_project.py
          tests/client/editors/test_jsonc.py tests/client/editors/test_toml.py tests/client/hooks/test_transcript.py
