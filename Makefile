PYTHON ?= python3
# Given another VENV, make uses it as it is and installs no package into it.
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
TOOLS ?= $(VENV)/tools
PIP := $(BIN)/python -m pip --disable-pip-version-check --quiet
GPU_MODELS ?= runs/gpu
# The commits whose models training goes on from: 0.5.0's for reports, and 0.4.0's for marrow.
START ?= 863775b
MARROW_START ?= 50af971
export PATH := $(BIN):$(abspath $(TOOLS))/bin:$(PATH)

ifeq ($(VENV),.venv)
RUNTIME := .venv/runtime-installed
DEVELOPMENT := .venv/development-installed
endif

.PHONY: help install demo test lint protos models marrow-model install-gpu check-gpu bench bench-load constraints tools

help: ## List these commands
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

install: $(RUNTIME) ## Install pathcoder into .venv, without the training libraries

demo: $(RUNTIME) ## Code the examples through the real services
	@$(BIN)/python -m scripts.demo

test: $(DEVELOPMENT) tools ## Run the tests
	$(BIN)/pytest $(TESTS)

lint: $(DEVELOPMENT) ## Check style, types and the direction of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

protos: $(DEVELOPMENT) ## Regenerate the Python messages from protos/
	$(BIN)/python scripts/generate_protos.py

models: $(DEVELOPMENT) ## Train, export and calibrate the built-in report models on DATA=FOLDER
	@test -n "$(DATA)" || { echo "Name the data folder: make models DATA=FOLDER" >&2; exit 2; }
	mkdir -p runs/start && git archive $(START):services/pathcoder/models | tar -x -C runs/start
	$(BIN)/pathcoder train reports --data "$(DATA)" --start runs/start --config training/recipe.toml --output runs/reports
	$(BIN)/pathcoder export runs/reports --keep-other-parts --output services/pathcoder/models
	$(BIN)/pathcoder train calibrate training/pages/dev_by_page.jsonl.gz $(wildcard $(DATA)/reports/dev.*) \
		--accuracy 0.988 --output services/pathcoder/models

marrow-model: $(DEVELOPMENT) ## Train and export the built-in marrow model, with the other reports of DATA=FOLDER
	@test -n "$(DATA)" || { echo "Name the data folder: make marrow-model DATA=FOLDER" >&2; exit 2; }
	mkdir -p runs/marrow-start && git archive $(MARROW_START):services/pathcoder/models | tar -x -C runs/marrow-start
	$(BIN)/pathcoder train marrow-distil runs/marrow-start --output runs/marrow \
		--other-texts $(firstword $(wildcard $(DATA)/reports/train.*))
	$(BIN)/pathcoder train marrow-pointer runs/marrow
	$(BIN)/pathcoder export runs/marrow --keep-other-parts --output services/pathcoder/models

install-gpu: $(DEVELOPMENT) ## Swap onnxruntime for its CUDA build, and make the fp16 bundle
	$(BIN)/pathcoder export services/pathcoder/models --precision fp16 --output $(GPU_MODELS)
	$(PIP) uninstall --yes onnxruntime onnxruntime-gpu
	$(PIP) install --constraint constraints.txt "onnxruntime-gpu[cuda,cudnn]"

check-gpu: $(RUNTIME) ## After install-gpu: compare the GPU's answers and speed with the CPU's
	$(BIN)/python -m benchmarks.gpu --models $(GPU_MODELS) $(REPORTS)

bench: $(DEVELOPMENT) ## Check the speed targets beside the peers, on REPORTS=FILE or the examples
	@command -v redis-server >/dev/null || $(MAKE) tools
	$(BIN)/python -m benchmarks.speed $(REPORTS) $(OPTIONS)

bench-load: $(DEVELOPMENT) tools ## Measure the services under overload, over HTTP, and while processes are killed
	$(BIN)/python -m benchmarks.load $(REPORTS)
	$(BIN)/python -m benchmarks.faults $(REPORTS)
	$(BIN)/python -m benchmarks.transports $(REPORTS)
	$(BIN)/python -m benchmarks.memory
	$(BIN)/python -m benchmarks.listening $(REPORTS)
	$(BIN)/python -m benchmarks.listening_faults

constraints: $(DEVELOPMENT) ## Pin the versions that are installed now
	$(BIN)/python scripts/pin_versions.py > constraints.txt

tools:
	@scripts/install_tools.sh $(TOOLS)

.venv/bin/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("pathcoder needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/runtime-installed: pyproject.toml constraints.txt | .venv/bin/python
	$(PIP) install --constraint constraints.txt --editable .
	@touch $@

.venv/development-installed: pyproject.toml constraints.txt | .venv/bin/python
	$(PIP) install --constraint constraints.txt --editable ".[train,dev]"
	@touch $@ .venv/runtime-installed
