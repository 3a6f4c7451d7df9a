"""The networks that `tools.reproduce` can run, with the accuracies that were published for them."""

from typing import Any, NamedTuple

ZHANG = ["ag_news", "sogou_news", "dbpedia", "yelp_review_polarity", "yelp_review_full"]
ZHANG += ["yahoo_answers", "amazon_review_polarity", "amazon_review_full"]


class Variant(NamedTuple):
    """`settings` are the departures from the architecture's `recipe="paper"`."""

    architecture: str
    settings: dict[str, Any]
    published: dict[str, float | None] = {}  # noqa: RUF012


def _by_set(*figures: float | None) -> dict[str, float | None]:
    return dict(zip(["mr", *ZHANG], figures, strict=False))


ADAM: dict[str, Any] = {"optimizer": "adam", "learning_rate": 1e-3, "batch_size": 64, "epochs": 8}
"""The dense paper's network gains most from this one change to its training."""

_CONTROL_TRAINING = {"optimizer": "adam", "learning_rate": 1e-3, "schedule": "constant"}
_CONTROL_TRAINING |= {"batch_size": 50, "epochs": 7, "patience": 0}
CONTROL = _CONTROL_TRAINING | {"tokenizer": "punctuation", "min_count": 1, "vector_use": "frozen"}
CONTROL |= {"char_filters": 0, "lstm_units": 0, "word_filters": 100, "widths": (3, 4, 5)}
CONTROL |= {"hidden_units": 0, "embedding_dropout": 0.0}
"""The one-layer CNN of Kim (2014), which is the wide network with its word convolutions alone."""

_AS_CONTROL = _CONTROL_TRAINING | {"dropout": 0.5, "l1": 0.0}
_STEPS: dict[str, dict[str, Any]] = {
    "blocks": _AS_CONTROL
    | {"pooling": False, "head": "max", "hidden_units": 0, "as_released": False},
    "pooling": {"pooling": True},
    "head": {"head": "flatten", "hidden_units": 64},
    "as_released": {"as_released": True},
    "penalties": {"dropout": 0.7, "l1": 1e-4},
}


def _walk() -> dict[str, Variant]:
    """From the control to the dense paper's recipe. Each step keeps the changes before it."""
    settings: dict[str, Any] = {}
    return {
        f"walk_{name}": Variant("dense_cnn", settings := settings | change)
        for name, change in _STEPS.items()
    }


VARIANTS = {
    "control": Variant("wide", CONTROL, {"mr": 81.0}),
    **_walk(),
    "dense": Variant(
        "dense_cnn", {}, _by_set(81.5, 93.6, None, 99.2, 96.5, 66.0, None, None, 63.0)
    ),
    "dense_cosine": Variant("dense_cnn", {"l1": 1e-5, "schedule": "cosine"}, {"ag_news": 93.6}),
    "dense_adam": Variant("dense_cnn", ADAM, {"mr": 81.5, "ag_news": 93.6}),
    "dense_no_attention": Variant(
        "dense_cnn",
        {"attention": False},
        _by_set(80.1, 92.9, None, 99.0, 96.0, 64.5, None, None, 62.0),
    ),
    "wide": Variant(
        "wide", {}, _by_set(None, 92.92, 97.29, 98.76, 95.73, 63.16, 73.39, 95.27, 60.57)
    ),
    "wide_characters": Variant(
        "wide", {"word_filters": 0, "lstm_units": 0}, {"ag_news": 88.45, "yahoo_answers": 65.74}
    ),
    "wide_no_lstm": Variant("wide", {"lstm_units": 0}, {"ag_news": 92.55}),
    "wide_no_word_cnn": Variant("wide", {"word_filters": 0}, {"ag_news": 92.33}),
    "wide_no_hidden": Variant(
        "wide", {"hidden_units": 0}, {"ag_news": 92.84, "yahoo_answers": 73.26}
    ),
}
