"""The released names, arguments, flags and signatures are all still there."""

import dataclasses
import inspect
import operator

import pytest
import typer

import keras_textcls as ktc
from keras_textcls.cli import app

BUILDING = "architecture recipe vectors multi_label seed"
CALLS = {  # the positional arguments in order, then those that only go by name
    "read_examples": ("source", ""),
    "train": (
        "texts labels",
        f"{BUILDING} validation class_weight sample_weight precision strategy output checkpoint "
        "callbacks verbose epochs text_column teacher unlabelled backbone folds",
    ),
    "tune": (
        "texts labels",
        f"{BUILDING} max_trials max_seconds directory validation class_weight sample_weight "
        "precision strategy verbose space epochs text_column teacher unlabelled",
    ),
    "evaluate": ("model texts labels", "report text_column"),
    "review": ("texts labels", "top multi_label seed text_column"),
    "compare": ("old new texts labels", "text_column"),
    "SklearnClassifier": ("", "epochs teacher"),
    "load_model": ("path custom_objects", ""),
    "publish": ("model directory", "quantize"),
    "TextEncoder": ("vocabulary alphabet tokenizer max_words max_characters", ""),
    "TextHyperModel": ("texts labels", f"{BUILDING} sample_weight space epochs"),
    "TextClassifier": (
        "encoder network class_names recipe multi_label linear metadata ending seen",
        "",
    ),
    "TextClassifier.from_examples": ("texts labels", f"{BUILDING} epochs"),
    "TextClassifier.fit": (
        "self x y batch_size epochs verbose callbacks validation_split validation_data shuffle "
        "class_weight sample_weight",
        "refit_linear initial_epoch allow_forgetting",
    ),
    "TextClassifier.evaluate": ("self x y batch_size verbose sample_weight", "return_dict"),
    "TextClassifier.predict": ("self x batch_size verbose steps callbacks", ""),
    "TextClassifier.predict_logits": ("self texts", ""),
    "TextClassifier.classify": ("self texts", ""),
    "TextClassifier.labels_for": ("self probabilities", ""),
    "TextClassifier.top_k": ("self texts k", ""),
    "TextClassifier.embed": ("self texts", ""),
    "TextClassifier.suggest": ("self texts top", "text_column"),
    "TextClassifier.parts": ("self texts may_exit", ""),
    "TextClassifier.train_on_batch": ("self x y sample_weight class_weight return_dict", ""),
    "TextClassifier.test_on_batch": ("self x y sample_weight return_dict", ""),
    "TextClassifier.calibrate": ("self texts labels", "precision"),
    "TextClassifier.explain": ("self text label", ""),
    "TextClassifier.phrases": ("self texts top", ""),
    "TextClassifier.save": ("self filepath overwrite", ""),
    "TextClassifier.export": ("self filepath format verbose", "quantize"),
    "models.DenseCNN": ("vocabulary_size num_classes", "filters window_size depth pooling"),
    "models.WideNetwork": ("vocabulary_size num_classes", "alphabet_size widths lstm_units"),
}
SETTINGS = (
    "tokenizer min_count max_vocabulary max_words max_characters alphabet embedding_dim "
    "cooccurrence vector_use standardize_vectors frequent_vectors filters window_size depth "
    "pooling attention attention_units head l1 char_filters word_filters widths lstm_units "
    "hidden_units word_dropout embedding_dropout dropout mixed_precision linear_branch optimizer "
    "learning_rate schedule label_smoothing batch_size epochs patience validation_split refit "
    "linear_share backbone tuned_layers max_unlabelled augmented as_released early_exit folds"
)
TEXTS = "text-column encoding format header sheet split"
LABELLED = f"{TEXTS} label-column multi-label label-separator"
TRAINING = (
    f"{LABELLED} weight-column output architecture recipe vectors validation class-weight "
    "precision seed strategy epochs batch-size learning-rate window-size depth mixed-precision set "
    "teacher unlabelled backbone"
)
FLAGS = {
    "inspect": f"{LABELLED} weight-column json",
    "train": f"{TRAINING} checkpoint",
    "tune": f"{TRAINING} max-trials max-seconds directory plot",
    "evaluate": f"{LABELLED} report threshold json",
    "predict": f"{TEXTS} output keep-columns threshold json top",
    "explain": "label json",
    "phrases": f"{TEXTS} top json",
    "review": f"{LABELLED} top output json",
    "suggest": f"{TEXTS} top output json",
    "compare": f"{LABELLED} output json",
    "export": "quantize no-early-exit",
}


@pytest.mark.parametrize("name", CALLS)
def test_arguments(name):
    positional, keywords = map(str.split, CALLS[name])
    found = operator.attrgetter(name)(ktc)
    signature = inspect.signature(found.__init__ if inspect.isclass(found) else found)
    names = list(signature.parameters)[inspect.isclass(found) :]
    assert names[: len(positional)] == positional
    signature.bind_partial(*positional, *[None] * inspect.isclass(found), **dict.fromkeys(keywords))


def test_settings_keep_their_order():
    released = SETTINGS.split()
    assert [field.name for field in dataclasses.fields(ktc.Recipe)][: len(released)] == released


@pytest.mark.parametrize("command", FLAGS)
def test_flags(command):
    parameters = typer.main.get_command(app).commands[command].params
    assert {f"--{flag}" for flag in FLAGS[command].split()} <= {
        flag for each in parameters for flag in each.opts
    }


def test_what_the_results_hold(dense_model, sample):
    scores = ktc.evaluate(dense_model, *sample)
    names = "accuracy accuracy_interval macro_f1 micro_f1 calibration_error coverage"
    assert {*names.split(), "answered_accuracy", "per_class", "confusion"} <= set(scores.to_dict())
    assert {"seed", "validation", "history"} <= set(dense_model.metadata)
    assert dense_model.encoder.tokenize(["Two words"]).to_list() == [[b"two", b"words"]]
    assert set(dense_model.encoder(["Two words"])) == {"word_ids", "char_ids"}
    assert dense_model.explain("my parcel").top_words(1)[0].text == "parcel"
