"""A teacher that costs money is asked within its budget, and never twice."""

import json
import shutil

import numpy as np
import pytest

import keras_textcls as ktc
from keras_textcls.teachers.answers_file import AnswersFile, earlier_files, is_answers_file
from keras_textcls.teachers.forms import Classes
from keras_textcls.teachers.teacher import Teacher
from keras_textcls.teachers.watch import BrokenTeacherError
from tools.fixtures import Interrupt
from tools.mock_chat import MockChat, completion, failure


@pytest.fixture
def path(tmp_path):
    return tmp_path / "answers.jsonl"


@pytest.fixture
def ask(plan_of, world, llm, path):
    def plan(**changes):
        arguments = {"classes": world.classes, "unlabelled": world.texts(300), "teacher": llm}
        return plan_of(**arguments | {"answers": path, "backbone": world.encode} | changes)

    return plan


def labels_of(corpus):
    return dict(
        zip(
            corpus.each_text(),
            (corpus.labels[x] for x in corpus.label_ids[corpus.rows]),
            strict=True,
        )
    )


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_the_budget_is_announced_kept_and_carried_to_the_rest(ask, world, llm, capsys):
    plan = ask(budget=50)
    assert "will be asked about 50 texts" in capsys.readouterr().err
    assert len(llm.asked) == len(set(llm.asked) & set(world.texts(300))) == 50
    taught = labels_of(plan.inbox)
    assert len(taught) == 300 and np.mean([world.label(x) == y for x, y in taught.items()]) > 0.95
    assert list(plan.validation.each_text()) == llm.asked[:10]  # the random ones, which come first
    assert plan.facts["teacher"]["augmented"] > 0  # the local encoder labelled those


def test_a_function_that_gives_names_gets_no_made_up_text_unless_asked(plan_of, world, llm):
    rows, inbox = world.rows(60), world.texts(100)
    plan_of(*rows, teacher=llm, unlabelled=inbox)
    assert sorted(llm.asked) == sorted([*rows[0], *inbox])
    plan = plan_of(*rows, teacher=llm, unlabelled=inbox, augmented=30)
    assert len(llm.asked) == 160 + plan.facts["teacher"]["augmented"] > 160


def test_the_held_out_answers_do_not_steer_the_choice_of_texts(ask, world, llm, tmp_path):
    held = list(ask(budget=50).validation.each_text())
    first, llm.asked = llm.asked, []
    llm.answer[0] = lambda text: "tool" if text in held else world.label(text)
    ask(budget=50, answers=tmp_path / "other.jsonl")
    assert llm.asked == first and {world.label(text) for text in held} != {"tool"}


def test_the_default_budget_is_a_thousand(plan_of, world, llm):
    plan_of(*world.rows(60), teacher=llm, unlabelled=world.texts(1200))
    assert len(llm.asked) == 1000


def test_answers_with_no_file_are_kept_in_private_and_serve_only_their_own_texts(
    ask, world, llm, home
):
    llm.crash_at = 20
    with pytest.raises(ConnectionError):
        ask(answers=None, budget=60)
    llm.crash_at = None
    assert ask(answers=None, budget=60).version == ask(answers=None, budget=60).version
    (kept,) = home.glob("answers/*/*")
    assert len(llm.asked) == len(lines_of(kept)) == 60
    assert (kept.stat().st_mode & 0o777, kept.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    other = ask(answers=None, budget=60, unlabelled=world.texts(300, seed=7))
    assert len(llm.asked) == 120 and not set(llm.asked[:60]) & set(other.everything.each_text())


def test_a_named_file_is_private_and_stands_alone(ask, llm, path):
    ask(answers=None, budget=20)
    ask(budget=20)
    assert len(llm.asked) == 40 and path.stat().st_mode & 0o777 == 0o600


def test_answers_are_found_in_the_files_of_earlier_runs(world, llm, path, tmp_path, home):
    classes = Classes(list(world.classes), False, {})
    teacher, texts = Teacher.of(llm, classes), world.texts(6)
    old = AnswersFile(tmp_path / "old.keras.answers.jsonl", teacher)
    with old.opened():
        for answer in teacher.answers(texts):
            old.append(answer, random=True)
    with old.path.open("a") as file:
        file.write(json.dumps({"text": texts[0], "label": "tool"}))

    def found(name, answers=None, like=None, teacher=teacher):
        new = AnswersFile(name and tmp_path / name, teacher, earlier_files(answers, like))
        new.recall(texts[:4])
        return [(x.text, x.checked, x.random) for x in new.entries.values()]

    expected = [(text, text == texts[0], True) for text in texts[:4]]
    assert found("a.jsonl") == found(None) == found("b.jsonl", path, object()) == expected
    assert found("c.jsonl", path) == []
    shutil.rmtree(home)  # as on another machine
    like = tmp_path / "old.keras"
    assert found("d.jsonl", like=like, teacher=Teacher.of(len, classes)) == []
    assert found("e.jsonl", like=like) == expected == found("e.jsonl", path)


@pytest.mark.slow
def test_like_buys_none_of_the_old_models_answers_again(world, llm, path, quick):
    given = {"unlabelled": world.texts(100), "teacher": llm, "backbone": world.encode}
    own = {"classes": world.classes, "budget": 30, "answers": path, "augmented": 0, "epochs": 1}
    old = ktc.train(**given, **own, **quick)
    with pytest.raises(KeyboardInterrupt):
        ktc.train(like=old, output=path.with_name("new.keras"), callbacks=[Interrupt(1)], **given)
    assert len(llm.asked) == 30
    assert lines_of(path.with_name("new.keras.answers.jsonl")) == lines_of(path)


def test_bare_columns_are_refused_if_the_classes_are_not_sorted(ask):
    with pytest.raises(ValueError, match="columns without names"):
        ask(classes=["tool", "fruit", "sport"], teacher=lambda texts: [[1.0, 0, 0]] * len(texts))


def test_texts_that_got_no_reply_are_asked_again_and_stop_no_run(ask, world, chat_environment):
    faults = [failure(500), completion(None, "length"), completion(None, "content_filter")]
    broken = dict(zip(world.texts(100), faults * 3, strict=False))
    with MockChat(lambda text: broken.get(text) or world.label(text)) as server:

        def answered():
            teacher = ktc.ChatTeacher("mock", server.url, api_key="sk-secret", retries=0)
            return ask(teacher=teacher, unlabelled=world.texts(100)).facts["teacher"]["answers"]

        for _ in range(2):
            with pytest.warns(UserWarning, match="9 of the texts got no answer"):
                assert answered() == 91
        broken.clear()
        assert answered() == 100
    assert all(server.texts.count(text) == 1 for text in world.texts(100)[9:])


def test_prose_stops_the_run_with_its_words_and_every_paid_reply_is_kept(
    ask, path, chat_environment
):
    with (
        MockChat(lambda text: "It may be fruit.") as server,
        pytest.raises(BrokenTeacherError, match="such as 'It may be fruit"),
    ):
        ask(teacher=ktc.ChatTeacher("mock", server.url, api_key="sk-secret"))
    assert 16 < len(server.texts) == len(lines_of(path)) < 30
    assert "sk-secret" not in path.read_text()


def test_an_answers_file_is_told_from_other_data(ask, path, tmp_path):
    ask(budget=20)
    plain = tmp_path / "plain.jsonl"
    plain.write_text('{"text": "a", "label": "fruit", "teacher": "Ms Lee"}\n')
    path.write_text(plain.read_text() + path.read_text())
    assert is_answers_file(path) and is_answers_file(str(path))
    assert not any(map(is_answers_file, [plain, tmp_path, "absent.jsonl", ["a text"], None]))


def test_a_crash_and_a_changed_inbox_cost_nothing_twice(ask, world, llm, path):
    llm.crash_at = 20
    with pytest.raises(ConnectionError) as caught:
        ask(budget=60)
    assert str(path) in caught.value.__notes__[0] and len(lines_of(path)) == len(llm.asked)
    path.write_bytes(path.read_bytes() + b'{"text": "cut sh')
    llm.crash_at = None
    first = ask(budget=60)
    assert ask(budget=60).version == first.version and len(llm.asked) == 60
    later = ask(budget=80, unlabelled=[x.upper() for x in world.texts(300)[150:]])
    assert len(llm.asked) == len({text.lower() for text in llm.asked}) == len(lines_of(path)) == 80
    assert set(llm.asked[:60]) <= {text.lower() for text in later.everything.each_text()}


def test_the_answers_are_a_labelled_file_whose_corrections_count(ask, llm, path):
    before, lines = ask(budget=60), lines_of(path)
    assert ktc.read_examples(path) == (llm.asked, [line["label"] for line in lines])
    assert len(ktc.review(path, top=3)) == 3
    lines[-1]["label"] = "tool" if lines[-1]["label"] == "fruit" else "fruit"
    path.write_text("\ufeff" + "\r\n".join(map(json.dumps, lines)))  # as an editor may save it
    after = ask(budget=60)
    assert labels_of(after.everything)[lines[-1]["text"]] == lines[-1]["label"]
    assert after.version != before.version and after.facts["teacher"]["corrected"] == 1
    path.write_text(json.dumps(lines[0] | {"label": "frut"}))
    with pytest.raises(ValueError, match="line 1: the label 'frut' is none of the classes"):
        ask(budget=60)


def test_another_teacher_or_other_classes_are_noticed_before_any_call(ask, world, path):
    def chat(prompt):
        def teacher(texts):
            assert prompt == "Be brief."
            return list(map(world.label, texts))

        return teacher

    ask(budget=20, teacher=chat("Be brief."))
    before = path.read_bytes()
    with pytest.raises(ValueError, match="the answers of another teacher"):
        ask(budget=40, teacher=chat("Be thorough."))
    with pytest.raises(ValueError, match="among other classes"):
        ask(budget=40, teacher=chat("Be brief."), classes=[*world.classes, "new"])
    with pytest.warns(UserWarning, match="descriptions have changed"):
        ask(budget=20, teacher=chat("Be brief."), classes=dict.fromkeys(world.classes, "a thing"))
    assert path.read_bytes() == before


def test_unusable_answers_are_counted_and_skipped(ask, world, llm):
    odd = dict(zip(world.texts(300), ["No idea.", None] * 10, strict=False))
    llm.answer[0] = lambda text: odd.get(text, world.label(text))
    facts = ask().facts["teacher"]
    assert (facts["answers"], facts["unusable"]) == (300, 20)
    ask()
    assert len(llm.asked) == 300


def test_too_many_unusable_answers_stop_the_run_early(ask, llm):
    llm.answer[0] = lambda text: "As a language model, I cannot say."
    with pytest.raises(BrokenTeacherError, match=r"16 of the 16 .*such as .As a language"):
        ask()
    assert len(llm.asked) == 16


def test_a_teacher_may_answer_none_of_these(ask, world, llm):
    junk = world.texts(60, classes=["junk"])
    llm.answer[0] = lambda text: world.label(text).replace("other", "None")
    plan = ask(unlabelled=[*world.texts(240), *junk], off_topic="other", budget=100)
    taught = labels_of(plan.everything)
    assert np.mean([taught[text] == "other" for text in junk]) > 0.9
    assert plan.everything.class_names() == list(world.classes)
    assert 0 < plan.validation.is_off_topic().mean() < 0.5


def test_multi_label_answers_are_carried_too(ask, world, llm):
    llm.answer[0] = lambda text: [world.label(text)] * (world.label(text) != "tool")
    taught = labels_of(ask(multi_label=True, budget=90).inbox)
    assert np.mean([list(y) == llm.answer[0](x) for x, y in taught.items()]) > 0.9
