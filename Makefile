PYTHON ?= python3
BIN := .venv/bin
DATA ?= ../shared/data

# Any recent release will do. On Linux, give pip a CPU build of it, or it fetches gigabytes of CUDA.
TORCH ?= torch==2.13.0

.PHONY: demo test recipes lint docs bench gpu-check

demo: .venv/installed
	$(BIN)/wordkin demo

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist worksteal

recipes: .venv-recipes/installed
	.venv-recipes/bin/pytest --noconftest -p no:cacheprovider tests/recipes.py

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-dev
	PATH="$(CURDIR)/$(BIN):$$PATH" mkdocs build

bench: .venv/installed-dev
	$(BIN)/python benchmarks/page.py "$(DATA)" $(OPTIONS)

gpu-check:
	@tests/gpu-check "$(CORPUS)"

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	# Their own pins would force NumPy 1 on the whole environment. karateclub imports the last two.
	$(BIN)/pip install --quiet --no-deps node2vec karateclub python-louvain pygsp
	touch $@

# Apart from the rest, so that `make test` needs neither of them, nor their pins.
.venv-recipes/installed: pyproject.toml
	$(PYTHON) -m venv .venv-recipes
	.venv-recipes/bin/pip install --quiet --editable . pytest spacy '$(TORCH)'
	touch $@
