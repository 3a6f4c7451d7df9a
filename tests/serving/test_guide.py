"""The deploying guide's lines for each runtime, run as they stand and with no code of ours."""

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

GUIDE = (Path(__file__).parents[2] / "docs" / "deploying.md").read_text(encoding="utf-8")
TEXTS = ["I was charged twice", "Où est mon parcel? 📦", "", "The app crashes " + "again " * 9000]
ALONE = "import sys; sys.modules.update(keras_textcls=None, tensorflow=None)\n"


def code_under(title):
    return re.search(rf"### {title}\n.*?```\w+\n(.*?)```", GUIDE, re.DOTALL)[1]


@pytest.mark.parametrize("title", ["Python", "Spark"])
def test_telemetry_is_switched_off_before_the_runtime_loads(title):
    code = code_under(title)
    assert code.index('os.environ["ORT_DISABLE_TELEMETRY"] = "1"') < code.index(
        "import onnxruntime"
    )


@pytest.fixture
def folder(dense_onnx, tmp_path):
    shutil.copy(dense_onnx, tmp_path / "tickets.onnx")
    return tmp_path


def test_python(folder, dense_model, run_python):
    code = ALONE + code_under("Python")
    assert run_python("-c", code, cwd=folder).split()[0] == dense_model.classify(TEXTS[:1])[0]


def test_node_with_the_browsers_runtime(folder, dense_model):
    places = [*os.environ.get("NODE_PATH", "").split(os.pathsep), f"{sys.prefix}/node_modules"]
    found = [Path(place) for place in places if Path(place, "onnxruntime-web").is_dir()]
    if not (found and shutil.which("node")):
        pytest.skip(f"needs Node, and: npm install --prefix {sys.prefix} onnxruntime-web")
    (folder / "node_modules").symlink_to(found[0].resolve())
    texts = [*TEXTS, "한글 é " + " ".join("q" * n for n in (2, 5, 9, 17, 33, 65, 200))]
    more = f"console.log(Array.from((await classify({json.dumps(texts)})).probabilities.data));"
    (folder / "main.mjs").write_text(code_under("Node or a browser") + more, encoding="utf-8")
    output = subprocess.check_output(["node", "main.mjs"], cwd=folder, text=True, timeout=300)
    first, numbers = output.split("\n", 1)
    assert first.split()[0] == dense_model.classify(TEXTS[:1])[0]
    assert json.loads(numbers) == pytest.approx(dense_model.predict(texts).ravel(), abs=1e-5)


def test_spark(folder, dense_model, sample, run_python):
    if not (shutil.which("java") and importlib.util.find_spec("pyspark")):
        pytest.skip("needs Java and pyspark")
    texts = [*TEXTS, None, *sample[0], *sample[0]]
    pd.DataFrame({"id": range(len(texts)), "text": texts}).to_parquet(folder / "tickets.parquet")
    local = "--master local[2] --conf spark.ui.enabled=false --conf spark.driver.host=127.0.0.1"
    variables = {"PYSPARK_SUBMIT_ARGS": f"{local} pyspark-shell", "SPARK_LOCAL_IP": "127.0.0.1"}
    code = ALONE + code_under("Spark")
    run_python("-c", code, cwd=folder, PYSPARK_PYTHON=sys.executable, **variables)
    scored = pd.read_parquet(folder / "scored.parquet").sort_values("id")
    texts = [text or "" for text in texts]
    assert scored["label"].tolist() == dense_model.classify(texts)
    assert scored["confidence"].tolist() == pytest.approx(
        dense_model.predict(texts).max(1), abs=1e-5
    )
