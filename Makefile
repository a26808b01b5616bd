PYTHON ?= python3
VENV ?= .venv
SANDBOX ?= .sandbox
IMAGE ?= pennant:$(shell sed -n 's/^__version__ = "\(.*\)"/\1/p' common/pennant_common/__init__.py)
ENGINE ?= $(shell command -v docker || command -v podman || command -v buildah)
# Tests on real servers mostly wait, so two workers pay off even on two cores. Each has its own clusters.
WORKERS ?= 2
PARALLEL := -n $(WORKERS) --dist loadgroup --no-loadscope-reorder
BENCHMARKS ?= scheduler help small_fleet lookups agent_pods agent_objects many_objects edit_size chart_fleet large_fleet many_members
BIN := $(VENV)/bin
# Compiling every module of every dependency would take most of the time.
INSTALL := $(BIN)/pip install --quiet --no-compile --disable-pip-version-check -c constraints.txt
# So modules are compiled on first use, and that must be kept: tests start hundreds of processes.
unexport PYTHONDONTWRITEBYTECODE

.DEFAULT_GOAL := help
.PHONY: help install demo down test test-unit test-e2e test-extras test-versions test-upgrade verify chaos bench test-nodes image lint format generate wheel check-wheel constraints

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  make %-12s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

demo: $(VENV)/.installed-sandbox ## Start a local fleet and place an example app on it
	@PATH="$(abspath $(BIN)):$$PATH" examples/demo.sh "$(SANDBOX)"

down: $(VENV)/.installed-sandbox ## Remove the demo's fleet
	@$(BIN)/pennant sandbox down --dir "$(SANDBOX)"

install: $(VENV)/.installed-dev ## Install Pennant and the development tools into .venv

test: install ## Run the unit and end-to-end tests; ARGS goes to pytest
	$(BIN)/pytest $(PARALLEL) $(ARGS)

test-unit: install ## Run only the tests that need no cluster
	$(BIN)/pytest common/tests hub/tests agent/tests cli/tests $(ARGS)

test-e2e: install ## Run only the tests on real API servers
	$(BIN)/pytest $(PARALLEL) e2e $(ARGS)

test-versions: install ## Run the core journey on Kubernetes 1.30, Helm 3 and Python 3.13
	$(BIN)/python -m e2e.versions.run $(ARGS)

test-upgrade: install ## Upgrade a fleet from the last release in mid-rollout; needs the git history
	$(BIN)/pytest e2e/versions/upgrade.py $(ARGS)

verify: install ## Search for a history that breaks a rollout invariant; ARGS="--depth 3" goes further
	$(BIN)/python -m hub.tests.simulation.verify $(ARGS)

chaos: install ## Run the long chaos test; SEEDS="4 5" and ROUNDS=10 vary it
	CHAOS_SEEDS="$(or $(SEEDS),1 2 3)" CHAOS_ROUNDS=$(or $(ROUNDS),5) CHAOS_STEPS=55 $(BIN)/pytest e2e/chaos e2e/chaos/workloads.py $(ARGS)

bench: install ## Run the benchmarks, for about 90 minutes; BENCHMARKS=small_fleet picks some
	@failed=0; for name in $(BENCHMARKS); do $(BIN)/python -m e2e.bench.$$name || failed=1; done; exit $$failed

test-extras: install ## Test the dashboard in Chromium and the alerts with promtool; needs .ci/install-extras
	$(BIN)/pytest e2e/extras $(ARGS)

test-nodes: install ## Run the image and the charts in real pods; needs root and .ci/install-nodes
	$(BIN)/python -m e2e.nodes.run $(ARGS)

image: ## Build the container image; takes IMAGE, BASE, ENGINE and BUILD_FLAGS
	@test -n "$(ENGINE)" || { echo "Building the image needs docker, podman or buildah; install one." >&2; exit 1; }
	$(ENGINE) build --file Containerfile --tag $(IMAGE) $(if $(BASE),--build-arg BASE=$(BASE)) $(BUILD_FLAGS) .

lint: install ## Check style, types, layers and generated files
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m pennant_common.api.generate --check
	$(BIN)/python -m pennant_cli.reference --check

format: install ## Format the code and fix what ruff can
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

generate: install ## Write the CRDs, and the API and CLI references
	$(BIN)/python -m pennant_common.api.generate
	$(BIN)/python -m pennant_cli.reference

wheel: install ## Build the wheel into dist/
	rm -rf dist
	$(BIN)/python -m build --quiet

check-wheel: wheel ## Install the wheel outside the checkout, and run the demo with it
	PYTHON=$(PYTHON) .ci/check-install "$$(ls "$(CURDIR)"/dist/*.whl)"

constraints: ## Pin the newest versions of all dependencies in constraints.txt
	PYTHON=$(PYTHON) .ci/pin-dependencies

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Pennant needs Python 3.11 or newer; name one, as in: make PYTHON=python3.12")'
	@$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/.installed-sandbox: setup.cfg constraints.txt | $(BIN)/python
	@echo "Installing Pennant into $(VENV) ..."
	@$(INSTALL) -e '.[sandbox]'
	@touch $@

$(VENV)/.installed-dev: setup.cfg constraints.txt | $(BIN)/python
	@echo "Installing Pennant and the development tools into $(VENV) ..."
	@$(INSTALL) -e '.[sandbox,dev]'
	@touch $@ $(VENV)/.installed-sandbox
