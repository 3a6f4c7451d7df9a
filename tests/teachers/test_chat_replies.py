import pytest

from keras_textcls.teachers.chat_replies import read_reply

NAMES = ["billing", "shipping", "card", "card_arrival", "card_not_working", "None of these"]


@pytest.mark.parametrize(
    ("reply", "name"),
    [
        ("billing", "billing"),
        (' "Billing".\n', "billing"),
        ("**CARD ARRIVAL**", "card_arrival"),
        ("card-arrival", "card_arrival"),
        ('{"class": "card"}', "card"),
        ('```json\n{"Label": "Billing", "reason": "It is not shipping."}\n```', "billing"),
        ('["billing"]', "billing"),
        ("{'class': 'billing'}", "billing"),
        ("<think>Not shipping. Is it card?</think>\nbilling", "billing"),
        ("The template opened this: shipping?</think>billing", "billing"),
        ("**Class:** card_not_working", "card_not_working"),
        ("none of these.", "None of these"),
    ],
)
def test_a_reply_that_is_a_class(reply, name):
    assert read_reply(reply, NAMES) == name


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "banana",
        "billing or shipping",
        "billing, shipping",
        '["billing", "shipping"]',
        '{"class": "banana", "reason": "It is like billing."}',
        '{"class": "billing fraud"}',
        '{"class": null}',
        '{"billing": false}',
        '{"not": "billing"}',
        '{"class": "billing"} {"class": "shipping"}',
        '{"class": "billing", "label": "shipping"}',
        'Das ist nicht {"class": "billing"}',
        "<think>billing",
        "<text>\nbilling\n</text>",
        "This is a billing question.",
        "Es geht nicht um billing.",
        "Parking. The tenant wants a space, and mentions billing in passing.",
        "I am sorry, I can't help with this. Please ring the billing line.",
        "label: complaint, explanation: the writer is thinking of shipping.",
        "non-billing",
        "Billing?",
    ],
)
def test_no_class_is_taken_from_any_other_reply(reply):
    assert read_reply(reply, NAMES) is None


@pytest.mark.parametrize(
    ("names", "reply", "name"),
    [
        (["spam", "not spam"], "Not spam.", "not spam"),
        (["C", "C++", "C#"], "c++", "C++"),
        (["C", "Go"], "C#", None),
        (["-1", "1"], "Answer: -1", "-1"),
        (["1", "5"], "1.5", None),
        (["1", "2"], '{"class": 2}', "2"),
        (["true", "false"], '{"class": false}', "false"),
        (["US", "us"], '"us"', "us"),
        (["US", "us"], "Us", None),
        (["reverted?", "sent"], "Reverted", "reverted?"),
        (["food, drink", "food"], "Food, drink", "food, drink"),
        (["food, drink", "food"], "Class: food, drink", "food, drink"),
        (["好评", "差评"], "「差评」。", "差评"),
        (["👍", "?"], "👍", "👍"),
        (["👍", "?"], "", None),
    ],
)
def test_awkward_names(names, reply, name):
    assert read_reply(reply, names) == name


@pytest.mark.parametrize(
    ("reply", "names"),
    [
        ('{"classes": ["shipping", "Billing", "billing"]}', ["billing", "shipping"]),
        ("billing", ["billing"]),
        ("- card arrival\n- billing", ["billing", "card_arrival"]),
        ("card_not_working, card, billing", ["billing", "card", "card_not_working"]),
        ("[]", []),
        ("None.", []),
        ("", None),
        ('["billing", "banana"]', None),
        ("billing, but not shipping", None),
    ],
)
def test_several_labels(reply, names):
    assert read_reply(reply, NAMES, multi_label=True) == names
