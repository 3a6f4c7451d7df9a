"""Writing an ONNX file, which replaces an older one only once it has been checked."""

import json
from pathlib import Path

from keras_textcls import __version__
from keras_textcls.data import atomic_path, check_writable, import_extra
from keras_textcls.data.model_files import DESCRIPTION_KEY
from keras_textcls.layers import cpu_kernels
from keras_textcls.models.copying import outside_strategy
from keras_textcls.models.text_model import TextModel
from keras_textcls.serving import checks
from keras_textcls.serving.description import describe_export
from keras_textcls.serving.frozen import freeze
from keras_textcls.serving.label_changes import warn_of_lost_labels
from keras_textcls.serving.runners import OnnxRunner


def export_onnx(model: TextModel, path: Path, quantize: bool) -> None:
    for module in ("onnx", "onnxruntime"):
        import_extra(module, "onnx")
    from keras_textcls.serving.onnx_graph.model import check_supported, render

    check_supported(model)
    check_writable(path)
    model.check_finite()

    def write(partial: Path) -> None:
        with cpu_kernels.forced(True):
            graph = render(freeze(model, 8 if quantize else None))
        graph.producer_name, graph.producer_version = "keras-textcls", __version__
        description = describe_export(model, quantize, "onnx")
        graph.metadata_props.add(key=DESCRIPTION_KEY, value=json.dumps(description))
        partial.write_bytes(graph.SerializeToString())
        probe = checks.Probe(model, quantize)
        answers = OnnxRunner(partial).run(probe.texts)
        probe.check("ONNX graph", answers["probabilities"], probe.expected)
        probe.check_decisions(answers)

    with atomic_path(path) as partial:
        outside_strategy(lambda: write(partial))
        if path.exists():
            warn_of_lost_labels(model, path)
