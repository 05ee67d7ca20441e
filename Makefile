PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
BUILD := build/dev
export PATH := $(CURDIR)/$(BIN):$(PATH)

CPP_FILES = $(shell find games cpp tests examples benchmarks -name '*.cc' -o -name '*.h')
QEMU := qemu-aarch64 -L /usr/aarch64-linux-gnu
# Under sanitizers GCC sees uninitialised fields in std::regex that are not there.
SANITIZED := -O1 -g1 -D_GLIBCXX_ASSERTIONS -fno-omit-frame-pointer -fno-sanitize-recover=all \
  -Wno-maybe-uninitialized
# Python compiles and keeps what it imports, which is a small part of these packages.
INSTALL := $(BIN)/pip install --quiet --no-compile
unexport PYTHONDONTWRITEBYTECODE
OXLINT := oxlint@1.30.0
CORES = $(shell getconf _NPROCESSORS_ONLN)

.PHONY: train test test-deep quick lint format docs bench check-deep check-arm build clean

# Two minutes of Connect4, then a short match against pure MCTS.
train: build
	$(BIN)/pypolygames train --game=Connect4 --max_time=120
	$(BIN)/pypolygames eval --checkpoint=runs/connect4 --num_game_eval=100

# For work in progress: the core, without games, browsers, ranks or long runs.
QUICK_TESTS := cli convert devices equivariance features growth inference levels native_learner \
  native_passes notation options ratings stored
quick: build $(VENV)/tools
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal \
	  $(QUICK_TESTS:%=tests/test_%.py)

test: build $(VENV)/tools
	$(BIN)/cmake -B $(BUILD) -DPOLYGAMES_TESTS=ON --log-level=WARNING
	$(BIN)/cmake --build $(BUILD)
	$(BUILD)/cpp_tests
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal -m 'not deep' --durations=15

test-deep: build $(VENV)/tools
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal -m deep
	.ci/check_gpu_script

# As they are compiled: in batches, but for the few that have flags of their own.
CPP_UNITS = $(wildcard $(patsubst %,$(BUILD)/CMakeFiles/%.dir/Unity/*.cxx,_core games engine network) \
  cpp/network/simd/*.cc games/core/registry.cc)
lint: build $(VENV)/tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache
	npx --yes $(OXLINT) --deny-warnings pypolygames examples benchmarks tests
	$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)
	printf '%s\n' mypy $(CPP_UNITS:%='clang-tidy -p $(BUILD) --quiet %') | xargs -P $(CORES) -L 1 env

format: $(VENV)/tools
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(CPP_FILES)

docs: build
	$(BIN)/python docs/flags.py >docs/flags.md

# The speed tables of docs/performance.md, in about seven minutes. Run nothing beside it.
bench: build $(VENV)/tools
	$(BIN)/python -m benchmarks.speed $(if $(CHECKPOINT),--checkpoint $(CHECKPOINT))
	$(BIN)/cmake -B $(BUILD) -DPOLYGAMES_TESTS=ON --log-level=WARNING
	$(BIN)/cmake --build $(BUILD) --target kernel_benchmark
	$(BUILD)/kernel_benchmark

check-deep: test-deep sanitize-address sanitize-thread check-arm

SANITIZERS_address := address,undefined,float-cast-overflow
SANITIZERS_thread := thread
sanitize-%: $(VENV)/installed
	$(BIN)/cmake -B build/$* -GNinja -DPOLYGAMES_PYTHON=OFF -DPOLYGAMES_TESTS=ON \
	  -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS='$(SANITIZED) -fsanitize=$(SANITIZERS_$*)'
	$(BIN)/cmake --build build/$* --target cpp_tests
	build/$*/cpp_tests

# The Arm kernels under emulation, with and without dot products. It needs Debian's
# g++-aarch64-linux-gnu and qemu-user.
check-arm: $(VENV)/installed
	$(BIN)/cmake -B build/arm -GNinja -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
	  -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DPOLYGAMES_PYTHON=OFF -DPOLYGAMES_TESTS=ON
	$(BIN)/cmake --build build/arm --target kernel_tests
	$(QEMU) -cpu neoverse-n1 -E EXPECTED_KERNELS=neon_dot build/arm/kernel_tests
	$(QEMU) -cpu cortex-a53 -E EXPECTED_KERNELS=baseline build/arm/kernel_tests

build: $(VENV)/installed $(BUILD)/build.ninja
	$(BIN)/cmake --build $(BUILD) --target _core
	$(BIN)/cmake --install $(BUILD) --prefix .

$(BUILD)/build.ninja: | $(VENV)/installed
	$(BIN)/cmake -B $(BUILD) -GNinja -DPython_EXECUTABLE=$(CURDIR)/$(BIN)/python

$(VENV)/installed: pyproject.toml
	test -d $(VENV) || $(PYTHON) -m venv $(VENV)
	$(INSTALL) torch==2.13.0
	$(INSTALL) 'setuptools>=77' 'cmake>=3.24' ninja 'pybind11>=3.0'
	$(INSTALL) --no-build-isolation --editable .
	touch $@

# Training needs none of these.
$(VENV)/tools: $(VENV)/installed
	$(INSTALL) --no-build-isolation --editable '.[dev]'
	touch $@

clean:
	rm -rf build pypolygames/*.so pypolygames/include
