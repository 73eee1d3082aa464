PYTHON ?= python3
BIN := .venv/bin
NATIVE := $(wildcard src/qutuner/*/native/*)

.PHONY: run test lint install

run: install
	$(BIN)/qutuner tune examples/adder.qasm --backend fake_washington --budget 5

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt $(NATIVE)
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[serve,train,cluster,dev]'
	touch $@
