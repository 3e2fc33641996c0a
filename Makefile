PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: demo test lint install fuzz figures

demo: $(READY)
	$(BIN)/hxc explain specs/lex6.hx --png build/lex6.png
	@echo "The picture is in build/lex6.png."

test: $(READY)
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(READY)

FUZZED ?= $(basename $(notdir $(wildcard tests/fuzz/targets/*.py)))

fuzz: $(READY)
	$(BIN)/pip install --quiet --disable-pip-version-check atheris
	for target in $(FUZZED); do $(BIN)/python -m tests.fuzz $$target || exit; done

# TABLES, NETWORKS, FASHION and SCLI are optional: see docs/benchmarks/README.md.
BENCH := $(BIN)/python -m tests.benchmarks
PAPER := lex6 lex8 regexp1_6 regexp1_8 regexp2_10 pacman
LARGER := digit_sum digit_sum16 addition15 sudoku4 sudoku9 formula driving triage

figures: $(READY)
	$(BENCH).pixels $(if $(NETWORKS),--networks $(NETWORKS))
	$(BENCH).soundness
	$(BENCH).symbolic_reasons
	$(BENCH).whole_explanations $(if $(NETWORKS),$(NETWORKS)/mnist-10x2.onnx)
	$(BIN)/hxc bench $(PAPER:%=specs/%.hx)
	$(BENCH).shap_overhead build/bench/lex6/bundle build/bench/pacman/bundle
	$(BENCH).training
	$(BENCH).training --seeds 1 $(LARGER:%=specs/%.hx)
	$(BENCH).training --seeds 1 --compact specs/lex6.hx specs/digit_sum.hx
	-$(BENCH).rules_layer  # needs scallopy
	$(BENCH).grounding $(SCLI)
	$(if $(TABLES),$(BENCH).rule_learning $(TABLES))
	$(BENCH).commands
	$(BENCH).functions
	$(BENCH).reading $(FASHION)
	$(BENCH).editor

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev,dask,marabou]'
	touch $@
