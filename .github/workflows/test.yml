name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          # The last one is the default.
          python-version: |
            3.14t
            3.14
            3.13
            3.12
            3.11
      - run: >-
          sudo apt-get update &&
          sudo apt-get install -y fonts-tibetan-machine poppler-utils sctk texlive-latex-base
      - run: pip install nox && nox
      - run: nox -s between free_threaded sanitize

  core:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install nox
      - run: nox -s core-3.11 segment
