PYTHON ?= python3
BIN := .venv/bin
LOWEST ?= .venv-lowest
EXTRAS := plot,serve,train,cluster,dev
CXX_FILES := $(wildcard native/*/*.cpp native/*/*.hpp)
# The folders are listed so that removing a file counts as a change.
NATIVE := CMakeLists.txt native/CMakeLists.txt $(wildcard native/*/) $(filter-out %.test.cpp,$(CXX_FILES))
BUILD_TOOLS := scikit-build-core pybind11 cmake ninja
WHEEL_BUILD := build/wheel
JOBS ?= 2
# Reordering would put the files of a few slow tests last, and leave a core idle.
PYTEST_OPTIONS := --numprocesses 2 --dist loadfile --no-loadscope-reorder
# Most installed modules are never imported, so each is compiled on first use, and kept for the next process.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-native test-lowest lint install wheel

run: install
	$(BIN)/qutuner tune examples/adder.qasm --backend fake_washington --budget 5

# pip and mypy each keep one core busy, so the native tests run beside them, at a lower priority.
test:
	$(MAKE) --jobs 2 --output-sync=target lint test-native
	$(BIN)/pytest $(PYTEST_OPTIONS)

test-native: .venv/build-tools
	$(BIN)/cmake -S . -B build/sanitised -G Ninja --log-level WARNING -DCMAKE_MAKE_PROGRAM=$(abspath $(BIN))/ninja \
	  -DCMAKE_CXX_FLAGS=-O0 -DQUTUNER_TESTS=ON -DQUTUNER_MODULES=OFF -DQUTUNER_SANITISE=ON
	nice $(BIN)/cmake --build build/sanitised --parallel $(JOBS)
	nice $(BIN)/ctest --test-dir build/sanitised/native --no-tests=error --parallel $(JOBS) --output-on-failure

# The example and the tests, with each dependency at the lowest version that pyproject.toml allows.
test-lowest: $(LOWEST)/installed
	for compiler in qiskit pytket; do \
	  $(LOWEST)/bin/qutuner tune examples/adder.qasm --backend fake_washington --budget 5 --compiler $$compiler || exit; \
	done
	$(LOWEST)/bin/pytest $(PYTEST_OPTIONS) $(TESTS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $(CXX_FILES)
	$(BIN)/mypy

install: .venv/installed

# auditwheel refuses a library that other systems lack, and tags the wheel with the oldest glibc that can load it.
wheel:
	rm -rf $(WHEEL_BUILD)
	$(PYTHON) -m venv $(WHEEL_BUILD)
	$(WHEEL_BUILD)/bin/pip install --quiet --constraint constraints.txt auditwheel patchelf $(BUILD_TOOLS)
	export PATH=$(abspath $(WHEEL_BUILD))/bin:$$PATH CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) \
	  && pip wheel --quiet --no-deps --no-build-isolation --wheel-dir $(WHEEL_BUILD) . \
	  && auditwheel repair --wheel-dir dist $(WHEEL_BUILD)/qutuner-*.whl

# With the build tools in the environment their paths stay the same, so only changed files are compiled again.
# Hydra's parser comes as source, and the setuptools of a new environment is too old to build it.
.venv/build-tools: constraints.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt $(BUILD_TOOLS) 'setuptools>=70.1'
	touch $@

.venv/installed: .venv/build-tools pyproject.toml $(NATIVE)
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) $(BIN)/pip install --quiet --no-compile --constraint constraints.txt \
	  --no-build-isolation --editable '.[$(EXTRAS)]'
	touch $@

$(LOWEST)/installed: pyproject.toml $(NATIVE)
	test -d $(LOWEST) || $(PYTHON) -m venv $(LOWEST)
	$(LOWEST)/bin/python .ci/lowest_versions.py > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/constraints.txt \
	  --config-settings build-dir=build/lowest --editable '.[$(EXTRAS)]'
	touch $@
