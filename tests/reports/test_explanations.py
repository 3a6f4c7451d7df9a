import json
import re

import numpy as np
import pytest
import scipy.special
from rich.console import Console

import keras_textcls as ktc

TEXT = "Hi,  WHERE is my Ｐarcel?? 東京"


@pytest.mark.parametrize("name", ["dense_model", "wide_model"])
def test_contributions_are_the_whole_models_over_the_text_as_written(name, request):
    model = request.getfixturevalue(name)
    explanation = model.explain(TEXT)
    assert [word.text for word in explanation.words] == "Hi , WHERE is my Ｐarcel ? ? 東 京".split()  # noqa: SIM905
    assert "".join(piece for piece, _ in explanation.pieces()) == TEXT
    (top,) = explanation.top_words(1)
    assert (explanation.label, TEXT[top.start : top.end]) == ("shipping", "Ｐarcel")
    column = model.class_names.index("shipping")
    logits = model.predict_logits([TEXT, "Hi,  WHERE is my ?? 東京"])
    odds = logits[:, column] - scipy.special.logsumexp(np.delete(logits, column, 1), 1)
    assert top.contribution == pytest.approx(odds[0] - odds[1], abs=1e-3)
    assert explanation.confidence == pytest.approx(model.predict([TEXT]).max(), abs=1e-5)
    assert bool(explanation.attention) == (name == "dense_model")


def test_the_words_are_those_that_the_model_read(dense_model):
    explanation = dense_model.explain("\u200b my\u200bpar\u00adcel \u200d … \ufeff")
    assert [word.text for word in explanation.words] == ["my", "par\u00adcel", "…"]
    assert explanation.top_words(1)[0].text == "par\u00adcel"
    assert "does not show which words decided" in explanation._repr_html_()


def test_the_words_lead_and_the_attention_comes_on_request(dense_model):
    brief, full = (dense_model.explain("Where is my parcel?", attention=x) for x in (False, True))
    assert re.match(r'shipping \(.*%\)\. "parcel".* most for it', repr(brief))
    assert "3-gram" not in repr(brief) and "3-gram" in repr(full)
    assert "<details>" in brief._repr_html_() and "<details open>" in full._repr_html_()
    assert (len(brief.plot().axes), len(full.plot().axes)) == (1, 2)


def test_an_explanation_says_that_the_model_abstains(own_copy):
    assert "unsure" not in own_copy.explain("hello").reasons()
    own_copy.threshold = 1
    assert own_copy.explain("hello").reasons().endswith("The model is too unsure to answer.")


def test_attention_is_per_word_without_pooling(dense_model):
    explanation = dense_model.explain(TEXT)
    assert explanation.scales[:2] == [1, 3]
    assert [each.text for each in explanation.attention] == [x.text for x in explanation.words]
    np.testing.assert_allclose([sum(each.weights) for each in explanation.attention], 1, atol=1e-5)
    assert json.loads(json.dumps(explanation.to_dict()))["words"][0]["text"] == "Hi"


def test_attention_is_per_span_with_pooling(tiny):
    model = ktc.TextClassifier.from_examples(*tiny, depth=2, pooling=True)
    assert [each.text for each in model.explain("a b c d e f").attention] == ["a b c d", "e f"]


@pytest.mark.parametrize(
    "text", ["", "word " * 5000, "\u200b\ud800 ½"], ids=["empty", "long", "odd"]
)
def test_any_text_can_be_explained_and_drawn(text, dense_model):
    explanation = dense_model.explain(text, attention=True)
    assert explanation.label == dense_model.classify([text])[0]
    assert explanation.plot()._repr_png_().startswith(b"\x89PNG")


def test_a_long_text_is_explained_to_its_end_in_passages(untrained, tiny, monkeypatch):
    monkeypatch.setattr("keras_textcls.reports.explaining.MOST_CHARACTERS", 100_000)
    model = untrained()
    model.fit(*tiny, epochs=1, verbose=0)
    explanation = model.explain("well " * 1500 + "awful", "neg")
    assert 10 < len(explanation.words) < 20
    assert explanation.top_words(1)[0].text.endswith("well awful")


def test_users_text_stays_text(dense_model):
    explanation = dense_model.explain(r"<script>parcel</script> $\bad{$ [red] " + "\x1b[2J")
    assert "<script" not in explanation._repr_html_()
    assert explanation.plot()._repr_png_()
    console = Console(force_terminal=True, color_system="truecolor", no_color=False)
    with console.capture() as capture:
        console.print(explanation)
    assert "\x1b[2J" not in capture.get() and "48;2;70;140;255" in capture.get()


def test_phrases_belong_to_their_class_and_scale(dense_model, sample):
    table = dense_model.phrases(sample[0], top=5).table
    words = table[table["scale"] == 1].groupby("label")["phrase"].agg(set)
    assert "return" in words["returns"] and "app" in words["technical"]
    assert (table["phrase"].str.split().str.len() <= table["scale"]).all()
    assert table.groupby(["label", "scale"])["score"].is_monotonic_decreasing.all()


def test_the_wide_network_has_no_scales_to_rank(wide_model):
    with pytest.raises(ValueError, match="dense network's scales"):
        wide_model.phrases(["text"])
