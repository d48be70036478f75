# Every target does its own set-up. `make help` lists them.

PYTHON ?= python3
PROFILE ?= light
EXTRAS ?=
OUT ?= out
DATASET ?= $(OUT)/dataset
SAMPLE := $(OUT)/rendered_street.mp4
SOURCES ?= $(SAMPLE)
DATASETS ?= "$(DATASET)"
DEMO := $(OUT)/demo
RUN ?= $(OUT)/run
DESTINATION ?= $(OUT)/release
MINUTES ?= 10
POLICY ?= pretrained
WORKERS ?= 64
JOB_GPUS ?= 0
ARGS ?=

BIN := .venv/bin
FOOTFALL := $(BIN)/footfall
STAGES := probe clips motion people geometry ground walkability map tracks gates shards
INGEST := $(FOOTFALL) ingest $(SOURCES) --out "$(DATASET)" --profile $(PROFILE)
UV_VERSION := 0.14.0
UV_HOME := $(CURDIR)/build/uv-$(UV_VERSION)
UV := build/uv-$(UV_VERSION)/bin/uv
INSTALL := $(UV) pip install --quiet --python .venv --compile-bytecode --constraint constraints.txt --group ingest

.PHONY: help setup lock reference run demo test test-slow lint eval train ablations view publish wm bench cluster-up cluster-ingest cluster-job cluster-down $(STAGES)

help:
	@grep -h '^## ' Makefile | cut -c4-

## setup            Install the whole product into .venv. PROFILE=paper adds the paper's models.
setup: .venv/$(PROFILE).installed $(EXTRAS:%=.venv/%.installed)

# From outside the checkout, where pyenv would follow .python-version to an interpreter that may not be there yet.
$(UV):
	cd / && { $(PYTHON) -m venv "$(UV_HOME)" && "$(UV_HOME)/bin/pip" install --quiet uv==$(UV_VERSION) || \
		curl -LsSf https://astral.sh/uv/$(UV_VERSION)/install.sh | UV_UNMANAGED_INSTALL="$(UV_HOME)/bin" sh; }

.venv/created: .python-version | $(UV)
	$(UV) venv --quiet --clear .venv
	@touch $@

.venv/light.installed: pyproject.toml constraints.txt .venv/created | $(UV)
	$(INSTALL) --editable ".[all]"
	@touch $@

.venv/%.installed: .venv/light.installed | $(UV)
	$(INSTALL) --editable ".[$*]" $(if $(filter paper,$*),--group paper)
	@touch $@

.venv/test.installed: pyproject.toml constraints.txt .venv/created | $(UV)
	$(INSTALL) --editable ".[all,paper,cluster,bench,export,dev]" --group paper
	@touch $@

## lock             Pin the latest release of every library in constraints.txt.
lock: .venv/created
	$(UV) pip compile --quiet --upgrade --python .venv --no-annotate --custom-compile-command "make lock" pyproject.toml \
		--all-extras --group ingest --group paper --output-file constraints.txt

## reference        Write docs/reference.md from the docstrings.
reference: setup
	$(BIN)/python docs/reference.py

$(SAMPLE): | setup
	$(FOOTFALL) sample "$@"

## run              Ingest SOURCES (by default a rendered street) into DATASET, and draw its clips.
run: shards
	$(FOOTFALL) picture "$(DATASET)" --out "$(OUT)/pictures"

## demo             The whole story: ingest SOURCES, train for 4 MINUTES, score the policy, and show it in the viewer.
demo: MINUTES = 4
demo: shards
	$(FOOTFALL) generate --episodes 500 --out "$(DEMO)/scenes"
	$(FOOTFALL) train "$(DATASET)" "$(DEMO)/scenes" --out "$(DEMO)/run" --minutes $(MINUTES)
	$(FOOTFALL) eval "$(DEMO)/run" "$(DEMO)/scenes" --against orca
	$(FOOTFALL) view "$(DATASET)" --out "$(DEMO)/site" --policies "$(DEMO)/run" orca --split all

## probe ... shards Ingest as far as that stage, going on from what is cached.
$(STAGES): setup $(filter $(SAMPLE),$(SOURCES))
	$(INGEST) --until $@ $(ARGS)

## eval             Drive POLICY through DATASET.
eval: setup
	$(FOOTFALL) eval $(POLICY) "$(DATASET)" $(ARGS)

## train            Train a policy on DATASET into RUN, for MINUTES.
train: setup
	$(FOOTFALL) train $(DATASETS) --out "$(RUN)" --minutes $(MINUTES) $(ARGS)

## ablations        Train and score each of the paper's variants on DATASET, and write the tables.
ablations: setup
	$(FOOTFALL) bench ablations $(DATASETS) --out "$(OUT)/ablations" $(ARGS)

## view             Write the viewer of DATASET, and open it.
view: setup
	$(FOOTFALL) view "$(DATASET)" --out "$(OUT)/site" $(ARGS)

## publish          Make a release of DATASET at DESTINATION.
publish: setup
	$(FOOTFALL) publish "$(DATASET)" "$(DESTINATION)" $(ARGS)

## wm               Run the world model's command that ARGS gives.
wm: setup
	$(FOOTFALL) wm $(ARGS)

## bench            Measure ingest's accuracy and speed. FOOTFALL_TEST_DATA names the public data.
bench: .venv/bench.installed
	$(FOOTFALL) bench $(ARGS)

## test             Lint, then run every test.
test: lint
	@$(BIN)/python -m compileall -q footfall pipeline workers schemas
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

## test-slow        Run the tests that take minutes each.
test-slow: .venv/test.installed
	$(BIN)/pytest -m slow $(ARGS)

lint: .venv/test.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

## cluster-up       Start the cluster of cluster.yaml.
cluster-up: .venv/cluster.installed
	@! grep -n '^[^#]*CHANGE-ME' cluster.yaml || { echo "Fill these in first: see docs/cluster.md"; exit 2; }
	$(BIN)/ray up cluster.yaml --disable-usage-stats

## cluster-ingest   Ingest SOURCES into DATASET (a bucket) there, as a job that outlives this machine.
cluster-ingest:
	$(if $(findstring ://,$(DATASET)),,$(error DATASET must be on object storage, such as s3://bucket/walks))
	$(MAKE) cluster-job JOB="ingest $(SOURCES) --out $(DATASET) --profile paper --address auto \
		--accelerator-type A100 --cpus-per-worker 8 --workers $(WORKERS) $(ARGS)"

## cluster-job      Submit any footfall command, given as JOB, in the same way. JOB_GPUS=1 runs it on a GPU node.
cluster-job: .venv/cluster.installed
	$(BIN)/ray rsync-up cluster.yaml
	$(BIN)/ray exec cluster.yaml "ray job submit --no-wait --entrypoint-num-gpus $(JOB_GPUS) -- env --chdir ~/footfall footfall $(JOB)"

## cluster-down     End the cluster. The dataset stays in its bucket.
cluster-down: .venv/cluster.installed
	$(BIN)/ray down cluster.yaml
