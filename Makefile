PYTHON ?= python3
BIN := .venv/bin
LOWEST ?= .venv-lowest
EXTRAS := serve,train,cluster,dev
NATIVE := $(wildcard src/qutuner/*/native/*)

.PHONY: run test test-lowest lint install

run: install
	$(BIN)/qutuner tune examples/adder.qasm --backend fake_washington --budget 5

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# The example and the tests, with each dependency at the lowest version that pyproject.toml allows.
test-lowest: $(LOWEST)/installed
	for compiler in qiskit pytket; do \
	  $(LOWEST)/bin/qutuner tune examples/adder.qasm --backend fake_washington --budget 5 --compiler $$compiler || exit; \
	done
	$(LOWEST)/bin/pytest --numprocesses 2 --dist loadfile $(TESTS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt $(NATIVE)
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$(EXTRAS)]'
	touch $@

$(LOWEST)/installed: pyproject.toml $(NATIVE)
	test -d $(LOWEST) || $(PYTHON) -m venv $(LOWEST)
	$(LOWEST)/bin/python .ci/lowest_versions.py > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/constraints.txt --editable '.[$(EXTRAS)]'
	touch $@
