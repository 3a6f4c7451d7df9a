"""The labelling loop: review, suggest and compare."""

import json

import numpy as np
import pandas as pd
import pytest

import keras_textcls as ktc
from keras_textcls.cli import main

pytestmark = pytest.mark.slow


def test_review_finds_planted_labels(sample):
    labels, planted = list(sample[1]), list(range(0, 500, 50))
    for row in planted:
        labels[row] = "billing" if labels[row] != "billing" else "account"
    table = ktc.review(sample[0], labels, top=12).table
    assert set(planted) <= set(table["row"] - 1)
    assert table["suggested"][planted].tolist() == [sample[1][row] for row in planted]


def test_review_numbers_a_files_rows_and_puts_conflicts_first(tiny, tmp_path, capsys):
    rows = [f"{text},{label}" for text, label in zip(*tiny, strict=True)]
    lines = ["text,label", "skipped,", *rows, "GOOD film,neg", "=1+1 awful,pos"]
    (path := tmp_path / "a.csv").write_text("\n".join(lines))
    assert main(["review", str(path), "--top", "2", "--json"]) == 0
    first, second = map(json.loads, capsys.readouterr().out.splitlines())
    assert (first["row"], first["place"], first["suggested"]) == (34, "line 35", "pos")
    assert first["reason"] == "row 2 has the same text"
    assert (second["text"], second["label"], second["suggested"]) == ("=1+1 awful", "pos", "neg")
    assert main(["review", str(path), "-o", str(tmp_path / "out.csv")]) == 0
    assert "'=1+1 awful" in (tmp_path / "out.csv").read_text()


def test_review_of_multi_label_rows_shows_text_as_text(tiny):
    labels = [[label, "any"] for label in tiny[1]]
    found = ktc.review(
        [*tiny[0], "<b>awful</b> [red]"], [*labels, ["any"]], multi_label=True, top=1
    )
    assert found.table["suggested"].tolist() == [["any", "neg"]]
    assert "<b>awful" not in found._repr_html_() and "[red]" in repr(found)


def test_review_lists_no_multi_label_row_whose_labels_it_confirms(tiny, tmp_path):
    rows = [f"{text},{label}|any" for text, label in zip(*tiny, strict=True)]
    (data := tmp_path / "a.csv").write_text("\n".join(["text,tags", *rows, "@awful,any"]))
    found = ktc.review(data, multi_label=True)
    assert found.table["text"].tolist() == ["@awful"]
    found.save(review := tmp_path / "review.csv")
    table = pd.read_csv(review)
    table.assign(label=table["suggested"]).to_csv(review, index=False)
    with pytest.warns(UserWarning, match="corrected 1 label"):
        assert len(ktc.review([data, review], multi_label=True)) == 0
    with pytest.raises(FileExistsError, match="overwrite"):
        found.save(review)


def test_suggestions_are_unsure_new_and_varied(dense_model, sample):
    sure = [f"Please, {text}" for text in sample[0][:50]]
    alike = [f"the weather is rather fine in may {n}" for n in range(5)]
    pool = [*sure, *alike, "zebra quartz", "ZEBRA quartz", "", *sample[0]]
    table = dense_model.suggest(pool, top=2).table
    assert len(set(table["text"]) & set(alike)) == 1 and "zebra quartz" in set(table["text"])
    assert [pool[row - 1] for row in table["row"]] == table["text"].tolist()
    assert len(dense_model.suggest(pool, top=1000)) == 56
    assert len(dense_model.suggest(sample[0])) == 0


def test_a_filled_in_suggestion_file_is_training_data(dense_file, tmp_path):
    (tmp_path / "inbox.txt").write_text("Hello, is it here\nMoney gone\nAnything else")
    assert (
        main(
            ["suggest", str(dense_file), str(tmp_path / "inbox.txt"), "-o", str(tmp_path / "a.csv")]
        )
        == 0
    )
    table = pd.read_csv(tmp_path / "a.csv")
    table.assign(label=["x", "y", "x"]).to_csv(tmp_path / "a.csv", index=False)
    assert ktc.read_examples(tmp_path / "a.csv") == (table["text"].tolist(), ["x", "y", "x"])


def test_a_saved_model_remembers_what_was_labelled_or_passed_over(tiny, quick, tmp_path):
    data, more = tmp_path / "a.csv", tmp_path / "more.csv"
    pd.DataFrame({"body": tiny[0], "mood": tiny[1]}).to_csv(data, index=False)
    more.write_text("text,label,suggested\n'@anna good,pos,neg\n'@bo hm,,neg\n")
    options = quick | {"label_column": "mood", "epochs": 1, "validation": 0}
    ktc.train([data, more], output=tmp_path / "m.keras", **options)
    found = ktc.load_model(tmp_path / "m.keras").suggest(["@anna good", "@bo hm", "@cy new"])
    assert found.table["text"].tolist() == ["@cy new"]


def test_an_earlier_rounds_list_does_not_come_back(dense_file, tmp_path):
    (inbox := tmp_path / "inbox.txt").write_text("Hello, is it here\n@anna money gone\nAny news")

    def offered(name, *flags):
        command = ["suggest", dense_file, inbox, "--top", 2, "-o", tmp_path / name, *flags]
        assert main(list(map(str, command))) == 0
        return set(pd.read_csv(tmp_path / name)["row"])

    first = offered("a.csv")
    assert offered("a.csv", "--overwrite") == first
    assert offered("b.csv", "--exclude", tmp_path / "a.csv") == {1, 2, 3} - first


def test_a_random_sample_that_is_partly_filled_in_measures_accuracy(dense_file, tmp_path, capsys):
    (inbox := tmp_path / "inbox.txt").write_text("Where is my parcel now\n" * 9)
    path = tmp_path / "check.csv"
    assert main(["suggest", str(dense_file), str(inbox), "--random", "-o", str(path)]) == 0
    labels = ["shipping"] * 3 + ["billing"] + [""] * 5
    pd.read_csv(path).assign(label=labels).to_csv(path, index=False)
    assert main(["evaluate", str(dense_file), str(path), "--json"]) == 0
    printed = capsys.readouterr()
    assert [json.loads(printed.out)[name] for name in ("accuracy", "rows")] == [0.75, 4]


def test_compare_tests_in_pairs_and_names_what_got_worse(dense_model, own_copy, sample, tmp_path):
    own_copy.linear.bias.assign(own_copy.linear.bias - [0, 50, 0, 0, 0])  # it never says billing
    with pytest.warns(UserWarning, match="The old model was trained on"):
        found = ktc.compare(dense_model, own_copy, *sample)
    assert (found.verdict, found.fixed, found.broken) == ("worse", 0, 100)
    assert found.p_value == pytest.approx(2 * 0.5**100)
    assert found.worse.table["class"].iloc[0] == "billing"
    assert set(found.changed.table["old"]) == {"billing"}
    assert "The new model is worse" in found._repr_html_() and "broken" in repr(found)
    found.save(tmp_path / "changed.csv")
    assert len(pd.read_csv(tmp_path / "changed.csv")) == 100


def test_compare_counts_copies_once(dense_model, own_copy):
    own_copy.linear.bias.assign(own_copy.linear.bias - [0, 50, 0, 0, 0])
    texts = ["Hi, I was charged twice", "hi, I was charged  twice"] * 15 + [
        "Hi, where is my parcel"
    ]
    found = ktc.compare(dense_model, own_copy, texts, ["billing"] * 30 + ["shipping"])
    assert (found.verdict, found.broken, found.copies) == ("unclear", 1, 29)
    assert "on 2 rows" in found.headline() and found.changed.table["row"].tolist() == [1]


def test_compare_follows_the_names_that_relabel_changed(untrained, tiny):
    model = untrained()
    found = ktc.compare(model, model.relabel({"pos": "nice"}), *tiny)
    assert (len(found.changed), found.warnings) == (0, [])


def test_compare_takes_models_with_other_classes(dense_file, untrained, tmp_path, capsys):
    untrained().save(tmp_path / "old.keras")
    assert main(["compare", str(tmp_path / "old.keras"), str(dense_file), "sample", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["verdict"], found["old_accuracy"], found["worse"]) == ("better", 0, [])


@pytest.mark.parametrize("name", ["dense_model", "wide_model"])
def test_top_k_and_embed(name, request, sample):
    model = request.getfixturevalue(name)
    (best,) = model.top_k(["Where is my parcel?"], k=9)
    assert [share for _, share in best] == sorted(model.predict(["Where is my parcel?"])[0])[::-1]
    assert best[0][0] == "shipping"
    vectors = model.embed(["", *sample[0][:300]])
    logits = model.network.get_layer("output")(vectors)
    np.testing.assert_allclose(logits, model.parts(["", *sample[0][:300]]).logits, atol=1e-4)
    with pytest.raises(ValueError, match="k is 0"):
        model.top_k(["a"], k=0)
