import json

import numpy as np
import pandas as pd
import pytest

import keras_textcls as ktc
from keras_textcls.cli import main

GIFTS = [
    f"{verb} {what} {when}"
    for verb in ("Can I buy", "Do you sell", "=How much is", "<b>I want")
    for what in ("a gift voucher", "gift vouchers", "a birthday gift voucher")
    for when in ("today?", "for my aunt?", "online?")
]


@pytest.fixture(scope="module")
def months(sample):
    """Two months of the same traffic, which the model has not seen word for word."""
    texts = np.random.default_rng(0).permutation([f"Hi, {text}" for text in sample[0]]).tolist()
    return texts[:250], texts[250:]


def test_the_same_traffic_raises_no_alarm(dense_model, months):
    found = ktc.monitor(dense_model, months[1], reference=months[0])
    assert not found.changed and len(found.checks) == 3
    assert "No change shows" in repr(found) and "at most 1% of such" in found._repr_html_()


def test_a_new_subject_is_found_and_listed_without_copies(dense_model, months):
    june = ["", *months[1], *GIFTS, *map(str.upper, GIFTS[:5])]
    found = ktc.monitor(dense_model, june, reference=months[0], top=36)
    assert found.changed and found.new.rows == len(june) - 1
    assert sorted(found.texts.table["text"].str.lower()) == sorted(map(str.lower, GIFTS))
    assert [june[row - 1] for row in found.table["row"]] == found.table["text"].tolist()
    assert found.table["picked"].tolist() == ["chosen"] * 26 + ["random"] * 10
    assert set(found.table["text"][:26]) < set(GIFTS) and found.table["text"].is_unique
    assert len(set(found.table["text"][26:]) & set(GIFTS)) < 5
    assert "gift" in found.phrases.table["phrase"][0]


def test_a_class_that_grows_is_named(dense_model, months):
    billing = [
        x for x, y in zip(months[1], dense_model.classify(months[1]), strict=True) if y == "billing"
    ]
    found = ktc.monitor(dense_model, months[1][:50] + billing, reference=months[0])
    assert found.checks[1].alarm and "moved: billing from" in found.checks[1].finding


def test_training_texts_as_the_reference_do_not_judge_abstentions(own_copy, sample, months):
    own_copy.threshold = 0.9
    with pytest.warns(UserWarning, match="trained on about 100% of the reference"):
        found = ktc.monitor(own_copy, months[1], reference=sample[0])
    assert [check.name for check in found.checks] == ["wording", "classes"]


def test_copies_count_once(dense_model, months):
    resent = [texts + [text.upper() for text in texts[:25]] * 3 for texts in months]
    once, twice = (ktc.monitor(dense_model, new, reference=old) for old, new in (months, resent))
    assert twice.checks == once.checks and not twice.changed
    assert "250 distinct ones of the 325 texts" in twice.basis()


def test_texts_that_always_recur_are_no_change_in_a_smaller_set(dense_model, months):
    """They are half of each set's rows, but a larger share of the small set's distinct texts."""
    rare = [f"{a} {b}" for a, b in zip(months[0] * 3, months[1] + months[0][::-1] * 2, strict=True)]
    rare = np.random.default_rng(0).permutation(rare).tolist()
    usual = [f"I was charged twice on invoice {n}" for n in range(72)]
    found = ktc.monitor(dense_model, rare[:72] + usual, reference=rare[72:720] + usual * 9)
    assert not found.changed


def test_a_set_of_which_every_text_is_in_the_other(dense_model, months):
    with pytest.warns(UserWarning, match="only 1 distinct"):
        assert not ktc.monitor(dense_model, months[0][:1], reference=months[0] * 7).changed


def test_a_multi_label_model_and_a_few_odd_texts(untrained, tiny, tmp_path):
    model = untrained(tiny[0], [[label] for label in tiny[1]], multi_label=True)
    with pytest.warns(UserWarning, match="only 2 distinct texts"):
        found = ktc.monitor(
            model, ["東京", "?" * 9000], reference=tiny[0], report=tmp_path / "r.html"
        )
    assert not found.changed and json.loads(json.dumps(found.to_dict(), allow_nan=False))


def test_the_command(dense_file, months, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, texts in [("may", months[0]), ("june", months[1]), ("july", months[1] + GIFTS)]:
        pd.DataFrame({"id": 1, "body": texts}).to_csv(f"{name}.csv", index=False)
    command = ["monitor", str(dense_file), "--reference", "may.csv", "--text-column", "body"]
    assert main([*command, "june.csv"]) == 0
    assert "No change shows" in capsys.readouterr().out
    assert main([*command, "july.csv", "--json", "--report", "r.html", "-o", "new.csv"]) == 3
    found = json.loads(capsys.readouterr().out)
    assert found["changed"] and (found["new"]["name"], found["new"]["rows"]) == ("july.csv", 286)
    listed = pd.read_csv("new.csv")
    assert listed["label"].isna().all() and listed["text"][:20].str.contains("gift").all()
    page = (tmp_path / "r.html").read_text("utf-8")
    assert page.count("data:image/png") == 2 and "&lt;b&gt;I want" in page
    assert main([*command, "july.csv", "-o", "may.csv"]) == 1
    assert "also read as input" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"false_alarms": 5}, "false_alarms is 5"),
        ({"tolerance": 3}, "tolerance is 3"),
        ({"reference": [" ", ""]}, "no reference texts"),
    ],
)
def test_mistakes(untrained, arguments, message):
    with pytest.raises(ValueError, match=message):
        ktc.monitor(untrained(), ["a b"], **{"reference": ["a b"]} | arguments)
