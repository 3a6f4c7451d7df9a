import inspect
import re
from pathlib import Path

import keras
import keras_tuner

import keras_textcls
from keras_textcls.classifier.private_parts import PRIVATE_PARTS

BASES = (keras.Model, keras.optimizers.Optimizer, keras.layers.Layer, keras_tuner.Oracle)
THEIRS = "".join(inspect.getsource(x) for base in BASES for x in base.__mro__ if x is not object)


def test_the_private_parts_that_we_use_still_exist():
    assert [name for name in PRIVATE_PARTS if name not in THEIRS] == []


def test_the_list_is_complete():
    files = Path(keras_textcls.__file__).parent.rglob("*.py")
    texts = [x.read_text(encoding="utf-8") for x in files if x.stem != "private_parts"]
    ours = "".join(text for text in texts if re.search(r"import keras\b|keras_tuner", text))
    used = set(re.findall(r'(?:\.|  def |")(_[a-z]\w+)', ours))
    assert {name for name in used if re.search(rf'[."]{name}\b', THEIRS)} == set(PRIVATE_PARTS)
    assert "keras.src" not in ours
