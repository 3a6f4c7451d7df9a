"""Users' files and named data sets. Nothing here imports TensorFlow or Keras."""

from keras_textcls.data.atomic import atomic_path, check_model_path, check_writable
from keras_textcls.data.catalog import DATASET_NAMES, VECTOR_NAMES, fetch_vectors
from keras_textcls.data.class_lists import read_classes
from keras_textcls.data.classes import check_classes, check_known_labels
from keras_textcls.data.examples import Example, ExampleFiles, open_examples, read_examples
from keras_textcls.data.extras import import_extra
from keras_textcls.data.frames import is_frame
from keras_textcls.data.inspection import Inspection, inspect_examples, inspect_inbox
from keras_textcls.data.model_files import find_export, read_export_description, read_model_config
from keras_textcls.data.options import FORMATS, KnownColumns, ReadOptions, Role
from keras_textcls.data.overwriting import check_output
from keras_textcls.data.results import results_format, write_results
from keras_textcls.data.sources import Source, is_source
from keras_textcls.data.streams import open_binary
from keras_textcls.data.texts import TextFiles, TextRow, inbox_options, open_inbox, open_texts

__all__ = [
    "DATASET_NAMES",
    "FORMATS",
    "VECTOR_NAMES",
    "Example",
    "ExampleFiles",
    "Inspection",
    "KnownColumns",
    "ReadOptions",
    "Role",
    "Source",
    "TextFiles",
    "TextRow",
    "atomic_path",
    "check_classes",
    "check_known_labels",
    "check_model_path",
    "check_output",
    "check_writable",
    "fetch_vectors",
    "find_export",
    "import_extra",
    "inbox_options",
    "inspect_examples",
    "inspect_inbox",
    "is_frame",
    "is_source",
    "open_binary",
    "open_examples",
    "open_inbox",
    "open_texts",
    "read_classes",
    "read_examples",
    "read_export_description",
    "read_model_config",
    "results_format",
    "write_results",
]
