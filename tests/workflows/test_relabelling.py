import json

import numpy as np
import pytest

import keras_textcls as ktc
from keras_textcls.cli import main
from keras_textcls.inference.relabelling import Relabelling


@pytest.fixture(scope="module")
def rows(sample):
    return [f"Hi, {text}" for text in sample[0][:100]], sample[1][:100]


def test_changes_apply_at_once_and_match_by_spelling():
    assert Relabelling.of(["a", "b", "c"], {"a": "b", "b": "a"}) == (["b", "a", "c"], [0, 1, 2])
    change = Relabelling.of([1, 2, 3], {"3": "1"})
    assert change == ([1, 2], [0, 1, 0])
    assert change.summed(np.array([[1.0, 2, 4]])).tolist() == [[5, 2]]


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"d": "a"}, 'no class "d"'),
        ({"a": None}, "as off_topic"),
        ({"a": "B"}, "differ only in case"),
        ({"a": "c", "b": "c"}, "all the classes into one"),
        (["a", "b"], "give a dict"),
    ],
)
def test_mistakes(mapping, message):
    with pytest.raises(ValueError, match=message):
        Relabelling.of(["a", "b", "c"], mapping)


def test_renaming_changes_only_the_names(own_copy, rows):
    own_copy.calibrate([*rows[0], "penguins"], [*rows[1], "x"], precision=0.9, off_topic="x")
    renamed = own_copy.relabel({"shipping": "delivery"})
    assert renamed.class_names == [x.replace("shipping", "delivery") for x in own_copy.class_names]
    np.testing.assert_allclose(renamed.predict(rows[0]), own_copy.predict(rows[0]), atol=1e-6)
    assert (renamed.metadata, renamed.threshold) == (own_copy.metadata, own_copy.threshold)
    assert not {*map(id, renamed.weights)} & {*map(id, own_copy.weights)}
    with pytest.raises(ValueError, match="label for off-topic texts"):
        own_copy.relabel({"shipping": "x"})


def test_compare_warns_of_renames_and_takes_the_mapping(dense_model, rows):
    mapping = {"shipping": "delivery"}
    renamed = dense_model.relabel(mapping)
    with pytest.warns(UserWarning, match="only the old one has shipping.*delivery.*relabel"):
        assert ktc.compare(dense_model, renamed, *rows).verdict == "worse"
    for labels in (rows[1], [mapping.get(label, label) for label in rows[1]]):
        found = ktc.compare(dense_model, renamed, rows[0], labels, relabel=mapping)
        assert (len(found.changed), found.warnings) == (0, [])
        assert found.new_accuracy == ktc.evaluate(dense_model, *rows).accuracy


def test_compare_shows_a_model_that_hardly_answers(dense_model, own_copy, rows):
    confidence = own_copy.predict(rows[0]).max(1)
    own_copy.threshold = np.quantile(confidence, 0.8)
    found = ktc.compare(dense_model, own_copy, *rows)
    assert (found.old.coverage, found.new.coverage) == (
        1,
        np.mean(confidence >= own_copy.threshold),
    )
    assert found.new.coverage < 0.3 and found.verdict == "unclear"
    assert "The old model answers 100.0% of the texts" in repr(found)


def test_the_commands(dense_file, tmp_path, capsys):
    old, new = str(dense_file), str(tmp_path / "new.keras")
    assert main(["relabel", old, "shipping=delivery", "technical=tech", "-o", new]) == 0
    assert "returns, delivery, tech." in capsys.readouterr().err
    changes = ["--relabel", "shipping=delivery", "--relabel", "technical=tech"]
    assert main(["compare", old, new, "sample", *changes, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["changed"] == []
    assert main(["relabel", old, "shipping", "-o", new]) == 1
    assert "is OLD=NEW" in capsys.readouterr().err
