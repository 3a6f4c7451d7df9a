import pytest

import keras_textcls as ktc
from tools import benchmark, reproduce
from tools.measuring import run_jobs
from tools.paper_variants import VARIANTS
from tools.splits import count_folds, training_and_test, training_and_validation


def test_finished_jobs_are_not_run_again(tmp_path):
    with pytest.raises(ZeroDivisionError):
        run_jobs(tmp_path, {"a": lambda: {"x": 1}, "b": lambda: 1 / 0})
    found = run_jobs(tmp_path, {"a": lambda: 1 / 0, "b": lambda: {"x": 2}})
    assert found == {"a": {"x": 1}, "b": {"x": 2}}


def test_a_set_without_a_test_part_is_cross_validated(sample):
    tests = [training_and_test("sample", fold)[1] for fold in range(count_folds("sample"))]
    assert len(tests) == 10
    assert sorted(text for test in tests for text in test.texts) == sorted(sample[0])


def test_the_benchmark_averages_over_seeds_and_then_over_sets():
    def run(accuracy):
        scores = {"accuracy": accuracy, "macro_f1": accuracy / 2}
        return scores | {"linear": scores, "network": scores, "cpu": 4, "calibration": 0.02}

    runs = {"a.ours.0-0": 0.8, "a.ours.0-1": 0.9, "b.ours.0-0": 0.55}
    runs |= {"a.balanced_svm.0-0": 0.6, "b.balanced_svm.0-0": 0.4}
    text = benchmark.tables({name: run(x) for name, x in runs.items()})
    assert "| Mean | 50.0 / 25.0 | 70.0 / 35.0 |" in text
    assert "| Mean | 4 | 4 | 2.0 |" in text


def test_a_reproduction_prints_our_figure_beside_the_published_one(tiny, tmp_path, capsys):
    (tmp_path / "ag_news").mkdir()
    rows = "".join(f"{text},{label}\n" for text, label in zip(*tiny, strict=True))
    for part in ("train", "test"):
        (tmp_path / "ag_news" / f"{part}.csv").write_text("text,label\n" + rows)
    reproduce.main(str(tmp_path / "ag_news"), tmp_path / "results", "wide_characters")
    variant, runs, *ours, published = capsys.readouterr().out.splitlines()[-1][2:-2].split(" | ")
    assert (variant, runs, published) == ("wide_characters", "1", "88.45")
    assert float(ours[0]) > 80 and 0 < float(ours[1]) <= float(ours[0])


def test_settings_are_chosen_on_no_test_row():
    (training, held), test = training_and_validation("sample"), training_and_test("sample")[1]
    assert len({*training.texts, *held.texts, *test.texts}) == 500 and len(held.texts) == 150


def test_the_walk_ends_one_step_before_the_papers_recipe():
    paper = ktc.Recipe.paper("dense_cnn")
    last = paper.replace(**VARIANTS["walk_penalties"].settings)
    differing = {name for name, value in vars(paper).items() if value != getattr(last, name)}
    assert differing == {"optimizer", "learning_rate", "schedule", "batch_size", "epochs"}
