"""Reading an export back as a server would, before anyone else can see it."""

import contextlib
import inspect
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2

from keras_textcls.layers import cpu_kernels
from keras_textcls.models.decision import leads
from keras_textcls.models.text_model import TextModel
from keras_textcls.serving.warmup import as_example

UNSERVABLE_OPS = ("PyFunc", "EagerPyFunc", "CudnnRNN", "Xla", "Collective", "Nccl")
AWKWARD_TEXTS = (
    b"",
    b" ",
    "Naïve 東京 🙂".encode(),
    "İ ΟΔΟΣ ﬁn e\u0301 한글 हिन्दी".encode(),
    b"caf\xe9 \xff",
    b" ".join(b"q" * length for length in (1, 2, 3, 5, 9, 17, 33, 65, 129)),
    b"long " * 20_000,
)
TOLERANCE = 1e-4
ROUNDED_TOLERANCE = 0.1
"""Against a model that rounds otherwise than its export: 8 bits, mixed precision, or a GPU."""


class Probe:
    """Some texts, and the model's probabilities for them, which an export must match."""

    def __init__(self, model: TextModel, quantized: bool) -> None:
        exact = model.dtype_policy.name == "float32" and cpu_kernels.enabled() and not quantized
        self.tolerance = TOLERANCE if exact else ROUNDED_TOLERANCE
        self.decision, words = model.decision, model.encoder.vocabulary
        self.texts = [" ".join(words[start : 12 * start + 1 : 11]).encode() for start in range(40)]
        self.texts += AWKWARD_TEXTS
        self.expected = model(tf.constant(self.texts), training=False).numpy()
        self.clear = np.ones(len(self.texts), bool)
        if model.decision.exits_some:  # rounding can move a text across the bound for exiting
            lead = leads(model.features(tf.constant(self.texts))["margins"]).numpy()
            self.clear = abs(lead - model.decision.exit.numpy()[0]) > self.tolerance

    def check(self, name: str, found: np.ndarray, wanted: np.ndarray) -> None:
        gap = np.abs(found - wanted[:, : found.shape[1]])[self.clear].max(initial=0)
        if not gap <= self.tolerance:
            raise ValueError(
                f"The export's {name} differs from the model by {gap:.2g}, so it was not "
                "written. Weights that are not finite, or a network whose scores depend on "
                "the padding of its batch, cause this."
            )

    def check_decisions(self, answers: dict[str, np.ndarray]) -> None:
        """From the export's probabilities, the model must accept and select as the export did."""
        for name, wanted in self.decision.answers(answers["probabilities"]).items():
            if name != "index" and not np.array_equal(answers.get(name, ()), wanted):
                raise ValueError(
                    f"The export's output {name} differs from the model's, so it was not written."
                )


def read_graph(folder: Path) -> saved_model_pb2.SavedModel:
    return saved_model_pb2.SavedModel.FromString((folder / "saved_model.pb").read_bytes())


def check_ops(folder: Path) -> set[str]:
    """Refuse a graph that a stock CPU server cannot run; return the ops that it uses."""
    graph = read_graph(folder).meta_graphs[0].graph_def
    functions = graph.library.function
    nodes = [*graph.node, *(node for function in functions for node in function.node_def)]
    ops = {node.op for node in nodes}
    problems = sorted(op for op in ops if op.startswith(UNSERVABLE_OPS))
    if any(
        "_XlaMustCompile" in x.attr and x.attr["_XlaMustCompile"].b for x in [*nodes, *functions]
    ):
        problems.append("XLA (a grouped convolution forces it)")
    if problems:
        raise ValueError(
            f"The network needs {', '.join(problems)}, which a stock TF Serving cannot run; build "
            "it from other layers."
        )
    return ops


def check_answers(folder: Path, model: TextModel, quantized: bool) -> None:
    """Load through the session loader, and compare every signature's answers with the model's."""
    probe = Probe(model, quantized)
    texts, expected, ranked = probe.texts, probe.expected, -np.sort(-probe.expected)
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        # Without the wrapper that logs a deprecation: this is the loader that a server is like.
        load = inspect.unwrap(tf.compat.v1.saved_model.load)
        signatures = load(session, ["serve"], str(folder)).signature_def
        for name, output, inputs, wanted in [
            ("serving_default", "probabilities", texts, expected),
            ("top_k", "probabilities", texts, ranked),
            ("classify", "scores", list(map(as_example, texts)), ranked),
        ]:
            (feed,) = signatures[name].inputs.values()
            answers = session.run(signatures[name].outputs[output].name, {feed.name: inputs})
            probe.check(name, answers, wanted)


@contextlib.contextmanager
def without_wildcards(folder: Path) -> Iterator[Path]:
    """Another name for the folder, if need be: TensorFlow reads a path with [ or * as a pattern."""
    if not re.search(r"[][*?\\]", str(folder)):
        yield folder
        return
    with tempfile.TemporaryDirectory() as scratch:
        link = Path(scratch, folder.name)
        link.symlink_to(folder.resolve())
        yield link
