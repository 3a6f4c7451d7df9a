"""Lists of texts, chat transcripts, and labels deep inside a record."""

import json

import pandas as pd
import pytest

from keras_textcls.data import open_examples, open_texts

TEXTS = {
    "repair": ["The chain came off", "My brakes squeak", "A spoke is bent"],
    "stock": ["Do you sell bells", "Is the red one in", "Any lamps left"],
}
ROWS = [(text, label) for label, texts in TEXTS.items() for text in texts]


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    ("document", "options"),
    [
        (TEXTS, {}),
        ({"version": 2, "desks": TEXTS}, {}),
        ({"test": {"a": ["No not"], "b": ["these ones", "at all"]}, "train": TEXTS}, {}),
        ({name: [{"q": x} for x in texts] for name, texts in TEXTS.items()}, {}),
        ([{"desk": name, "asked": texts} for name, texts in TEXTS.items()], {}),
        (
            {"all": [{"tag": x, "asked": y, "said": ["We will see"]} for x, y in TEXTS.items()]},
            {"text_column": "asked"},
        ),
        (
            {x: {"asked": y, "said": ["We will see"]} for x, y in TEXTS.items()},
            {"text_column": "asked", "label_column": "key"},
        ),
        (
            [{"intent": x, "asked": [{"q": z, "n": 1} for z in y]} for x, y in TEXTS.items()],
            {"text_column": "asked.q"},
        ),
        ([{"turns": [x for x, _ in ROWS], "labels": [y for _, y in ROWS]}], {}),
        ({"Frage": [x for x, _ in ROWS], "Abteilung": [y for _, y in ROWS]}, {}),
    ],
)
def test_a_list_of_texts_is_many_rows(document, options, save, read):
    path = save("a.json", json.dumps(document))
    assert read(path, **options) == ROWS
    assert [row.text for row in open_texts(path, **options)] == [text for text, _ in ROWS]


def test_lists_are_joined_on_request_and_words_always(save, read):
    path = save("a.jsonl", jsonl({"label": x, "asked": y} for x, y in TEXTS.items()))
    assert '--text-column "asked.*"' in open_examples(path).notes[0]
    assert read(path, text_column="asked.*") == [(" ".join(y), x) for x, y in TEXTS.items()]
    records = ({"text": x.split(), "label": y, "why": ["It says so"] * 2} for x, y in ROWS)
    assert read(save("b.jsonl", jsonl(records))) == ROWS


def chat(text, label, keys=("role", "content"), speakers=("user", "assistant")):
    turns = [
        ("system", "Say repair or stock."),
        (speakers[0], "An example"),
        (speakers[1], "stock"),
    ]
    turns += [(speakers[0], text), (speakers[1], label)]
    return [dict(zip(keys, turn, strict=True)) for turn in turns]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"text_column": "messages"},
        {"text_column": "messages.content", "label_column": "messages.role"},
        {"text_column": "messages.content", "label_column": "messages.4.content"},
        {"text_column": "messages.3.content", "label_column": "messages.reply"},
    ],
)
def test_a_chats_label_is_the_reply_and_is_not_in_the_text(options, save, read):
    path = save("a.jsonl", jsonl({"messages": chat(*row)} for row in ROWS))
    assert read(path, **options) == ROWS


def test_other_spellings_of_a_chat(save, read):
    records = [{"talk": chat(*row, ("from", "value"), ("human", "gpt"))} for row in ROWS]
    assert read(save("a.txt", jsonl(records))) == read(pd.DataFrame(records)) == ROWS
    path = save("b.jsonl", jsonl({"m": chat([{"type": "text", "text": x}], y)} for x, y in ROWS))
    assert read(path) == ROWS
    assert [row.text for row in open_texts(path)] == [text for text, _ in ROWS]


def test_a_chat_with_a_label_of_its_own_is_one_text(save, read):
    path = save("a.jsonl", jsonl({"m": chat(x, "I see")[3:], "label": y} for x, y in ROWS))
    assert read(path) == [(f"{text} I see", label) for text, label in ROWS]


def test_the_rivals_for_the_label_include_a_nested_one(save, read, refusal):
    counters = {f"count_{n}": 0 for n in range(14)}
    tasks = [
        counters
        | {"data": {"text": x}, "owner": n % 2}
        | {"annotations": [{"result": [{"type": "choices", "value": {"choices": [y]}}]}]}
        for n, (x, y) in enumerate(ROWS)
    ]
    path = save("a.json", json.dumps(tasks))
    assert "could be the label (annotations.result.value.choices, owner," in refusal(path)
    assert read(path, label_column="annotations.result.value.choices") == ROWS


@pytest.mark.parametrize("options", [{}, {"label_column": "scores"}, {"label_column": "scores.*"}])
def test_a_class_that_first_appears_late(options, save, read):
    records = [{"text": "a b", "scores": {"x": n % 2, "y": 1 - n % 2}} for n in range(1100)]
    records.append({"text": "c d", "scores": {"x": 0, "z": 1}})
    assert read(save("a.jsonl", jsonl(records)), **options)[-2:] == [("a b", "x"), ("c d", "z")]
    assert read(pd.DataFrame(records), **options)[-1] == ("c d", "z")


def paragraph(*pieces):
    return {"type": "paragraph", "content": [{"type": "text", "text": x} for x in pieces]}


@pytest.mark.parametrize(
    "rich",
    [
        ["Is the ", {"type": "bold", "text": "red lamp"}, " in? I need it"],
        [paragraph("Is the ", "red lamp", " in?"), paragraph("I need it")],
        [
            {"insert": "Is the red la"},
            {"insert": "mp", "marks": {"b": 1}},
            {"insert": " in? I need it\n"},
        ],
        [{"type": "row", "elements": [{"text": "Is the red lamp in? I need it"}, {"emoji": "x"}]}],
        [{"text": {"content": "Is the red lamp in?"}}, [{"value": "I need it"}]],
    ],
)
def test_rich_text_gives_its_words(rich, save, read):
    records = [{"text": "A bell", "label": "a"}, {"text": rich, "label": "b"}]
    expected = [("A bell", "a"), ("Is the red lamp in? I need it", "b")]
    path = save("a.json", json.dumps({"shop": "Bikes", "messages": records}))
    assert read(path) == read(pd.DataFrame(records)) == expected
    assert [row.text for row in open_texts(path)] == [text for text, _ in expected]
