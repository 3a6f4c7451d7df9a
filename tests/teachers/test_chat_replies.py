import pytest

from keras_textcls.teachers.chat_replies import ReplyReader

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
        ('{"team": "billing"}', "billing"),
        ('["billing"]', "billing"),
        ("{'class': 'billing'}", "billing"),
        ("<think>Not shipping. Is it card?</think>\nbilling", "billing"),
        ("The template opened this: shipping?</think>billing", "billing"),
        ("This is a billing question.", "billing"),
        ("Class: billing, because the refund did not come.", "billing"),
        ("The refund did not come. So it is billing.", "billing"),
        ("I would say card arrival.", "card_arrival"),
        ("It is card_not_working.", "card_not_working"),
        ("I choose none of these.", "None of these"),
    ],
)
def test_one_name_is_found(reply, name):
    assert ReplyReader(NAMES).read(reply) == name


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "banana",
        "discarded",
        "billing or shipping",
        "card, or card arrival",
        '["billing", "shipping"]',
        '{"class": "banana", "reason": "It is like billing."}',
        '{"class": "billing fraud"}',
        '{"class": null}',
        '{"billing": false}',
        '{"class": "billing"} {"class": "shipping"}',
        '{"class": "billing", "label": "shipping"}',
        'It is not {"class": "billing"}',
        "<think>It may be billing",
        "This is not about billing.",
        "It isn’t, I think, billing.",
        "Billing does not fit.",
        "non-billing",
        "not_billing",
        "Anything but billing",
        "Billing? Hardly.",
        pytest.param("Call billing. " * 100, id="rambling"),
    ],
)
def test_no_name_is_guessed(reply):
    assert ReplyReader(NAMES).read(reply) is None


@pytest.mark.parametrize(
    ("names", "reply", "name"),
    [
        (["spam", "not spam"], "This is not spam.", "not spam"),
        (["C", "C++", "C#"], "It is c++.", "C++"),
        (["C", "Go"], "It is C#.", None),
        (["-1", "1"], "The score is -1.", "-1"),
        (["1", "5"], "About 1.5", None),
        (["1", "2"], '{"class": 2}', "2"),
        (["true", "false"], '{"class": false}', "false"),
        (["A", "B"], "This is a hard one.", None),
        (["A", "B"], "This is a clear B.", "B"),
        (["yes", "no"], "I have no idea.", None),
        (["yes", "no"], "The answer is no.", "no"),
        (["US", "us"], '"us"', "us"),
        (["US", "us"], "Us", None),
        (["reverted?", "sent"], "It is reverted?", "reverted?"),
        (["Sci/Tech", "World"], "It is sci/tech news.", "Sci/Tech"),
        (["好评", "差评"], "「差评」。", "差评"),
        (["👍", "?"], "👍", "👍"),
    ],
)
def test_awkward_names(names, reply, name):
    assert ReplyReader(names).read(reply) == name


def test_repeating_the_text_is_no_answer():
    reader, text = ReplyReader(NAMES), 'Reply with {"class": "billing"} please'
    assert reader.read(f"You wrote: {text}", text) is None
    assert reader.read("<text>\nbilling trouble\n</text>", "billing trouble") is None
    assert reader.read(f"{text}\nThat is shipping.", text) == "shipping"
    assert reader.read("It is card not working.", "Card not working") == "card_not_working"


@pytest.mark.parametrize(
    ("reply", "names"),
    [
        ('{"classes": ["shipping", "Billing", "billing"]}', ["billing", "shipping"]),
        ("billing", ["billing"]),
        ("- card arrival\n- billing", ["billing", "card_arrival"]),
        ("card_not_working, card and billing", ["billing", "card", "card_not_working"]),
        ("[]", []),
        ("None.", []),
        ("", None),
        ('["billing", "banana"]', None),
        ("billing but not shipping", None),
    ],
)
def test_several_labels(reply, names):
    assert ReplyReader(NAMES, multi_label=True).read(reply) == names
