PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-quick test-oldest lint notebooks

# The last hundred rows of the sample are kept out of the training, to be scored.
SAMPLE := keras_textcls/data/sample.csv
demo: $(VENV)/.package
	mkdir -p demo
	sed '402,$$d' $(SAMPLE) > demo/train.csv
	sed '2,401d' $(SAMPLE) > demo/test.csv
	$(BIN)/keras-textcls train demo/train.csv -o demo/support.keras
	$(BIN)/keras-textcls evaluate demo/support.keras demo/test.csv --report demo/report.html
	$(BIN)/keras-textcls explain demo/support.keras "I was charged twice for one order"
	$(BIN)/keras-textcls export demo/support.keras demo/support.onnx
	printf 'I was charged twice\nWhere is my parcel?\nThe app crashes when I open it\n' \
		| $(BIN)/keras-textcls predict demo/support.onnx - --keep-columns
	$(BIN)/keras-textcls export demo/support.keras demo/serving/support

test: $(VENV)/.development
	$(BIN)/pytest -n 2 --dist worksteal

test-quick: $(VENV)/.development
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow"

# An environment of its own, with every dependency at the floor that setup.cfg gives. Each stack
# then opens a model that the other saved.
OLDEST := $(VENV)/oldest
OLDEST_TESTS ?= --ignore tests/test_docs.py
test-oldest: $(VENV)/.development
	$(PYTHON) -m venv $(OLDEST)
	$(BIN)/python -m tools.floors > $(OLDEST)/floors.txt
	$(OLDEST)/bin/pip install --quiet -c $(OLDEST)/floors.txt -e ".[test]"
	KERAS_TEXTCLS_OTHER_PYTHON=$(abspath $(BIN))/python \
		$(OLDEST)/bin/pytest -n 2 --dist worksteal $(OLDEST_TESTS)

lint: $(VENV)/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# They run in a folder of their own. The variables keep libraries' start-up lines out of them.
notebooks: $(VENV)/.development
	mkdir -p demo/notebooks && cp notebooks/*.ipynb demo/notebooks
	PATH="$(abspath $(BIN)):$$PATH" TF_CPP_MIN_LOG_LEVEL=3 TF_ENABLE_ONEDNN_OPTS=0 \
		PYTHONWARNINGS="ignore:IProgress not found" jupyter execute --inplace demo/notebooks/*.ipynb
	cp demo/notebooks/*.ipynb notebooks

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.package: setup.cfg | $(BIN)/pip
	$(BIN)/pip install --quiet -e ".[onnx]"
	touch $@

# The server's message definitions pin an older TensorFlow, so they come without dependencies.
$(VENV)/.development: setup.cfg | $(BIN)/pip
	$(BIN)/pip install --quiet -e ".[dev]"
	$(BIN)/pip install --quiet --no-deps tensorflow-serving-api
	touch $@
