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
IN_CPU_TIME := pixels training rule-learning methods explanations grounding reading editor
PAGE = build/figures/$(@:figures-%=%).md

# Wall times come last, so that they have the machine to themselves under -j too.
figures: $(IN_CPU_TIME:%=figures-%)
	$(MAKE) figures-commands

figures-pixels: build/figures
	$(BENCH).pixels $(if $(NETWORKS),--networks $(NETWORKS)) >$(PAGE)
	$(BENCH).soundness >>$(PAGE)

figures-training: build/figures
	$(BENCH).training >$(PAGE)
	$(BENCH).training --seeds 1 $(LARGER:%=specs/%.hx) >>$(PAGE)
	$(BENCH).training --seeds 1 --hard >>$(PAGE)
	$(BENCH).training --seeds 1 --compact specs/lex6.hx specs/digit_sum.hx >>$(PAGE)
	-$(BENCH).rules_layer >>$(PAGE)  # needs scallopy

figures-rule-learning: build/figures
	$(if $(TABLES),$(BENCH).rule_learning $(TABLES) >$(PAGE))

figures-methods: build/figures
	rm -rf build/figures/bench
	$(BIN)/hxc bench $(PAPER:%=specs/%.hx) --out build/figures/bench >$(PAGE)
	$(BENCH).shap_overhead build/figures/bench/lex6/bundle build/figures/bench/pacman/bundle >>$(PAGE)

figures-explanations: build/figures
	$(BENCH).symbolic_reasons >$(PAGE)
	$(BENCH).whole_explanations $(if $(NETWORKS),$(NETWORKS)/mnist-10x2.onnx) >>$(PAGE)

figures-grounding: build/figures
	$(BENCH).grounding $(SCLI) >$(PAGE)

figures-reading: build/figures
	$(BENCH).reading $(FASHION) >$(PAGE)

figures-editor: build/figures
	$(BENCH).editor >$(PAGE)

figures-commands: build/figures
	$(BENCH).commands >$(PAGE)
	$(BENCH).functions >>$(PAGE)

build/figures: | $(READY)
	mkdir -p $@

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev,dask,marabou]'
	touch $@
