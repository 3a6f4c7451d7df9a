import pytest

from keras_textcls.data import check_classes, check_known_labels


@pytest.mark.parametrize(
    ("counts", "cause"),
    [
        ({}, "no rows"),
        ({"a": 9}, 'only one class, "a"'),
        (dict.fromkeys(range(50), 1), "look like an id"),
        ({f"T-{n}": 1 for n in range(10)}, "look like an id"),
        ({f"could you tell me more about part {x}": 1 for x in "abcdefghij"}, "look like an id"),
        (dict.fromkeys(range(10_001), 2), "over the limit of 10,000"),
        ({"Bug": 2, "bug": 2}, "'Bug' and 'bug' differ only in case"),
        ({"bug ": 2, "bug": 2}, "outer spaces"),
        ({"1": 2, "1.0": 2}, "notation"),
        ({"bug": 2, "bug.": 2}, "notation"),
        ({"1": 2, 1: 2}, "'1' and 1"),
        ({"caf\u00e9": 2, "cafe\u0301": 2}, "notation"),
    ],
)
def test_bad_classes(counts, cause):
    with pytest.raises(ValueError, match=cause):
        check_classes(counts, sum(counts.values()))


@pytest.mark.parametrize("counts", [{True: 1, False: 1}, {"007": 5, "7": 5}, {0: 90, 1: 1, 2: 1}])
def test_good_classes(counts):
    check_classes(counts, sum(counts.values()))


def test_classes_may_have_one_example_each():
    names = ["oak", "ash", "elm", "yew", "fir", "pine", "birch", "larch", "maple"]
    check_classes(dict.fromkeys([*names, "copper beech", "mp3"], 1), 11)


def test_unseen_labels():
    check_known_labels(["a", ("a", "b"), ()], ["a", "b"])
    with pytest.raises(ValueError, match=r'"c" was not seen in training\. The classes are a, b'):
        check_known_labels([("a", "c")], ["a", "b"])
    with pytest.raises(ValueError, match=r"name it with off_topic= \(--off-topic\)"):
        check_known_labels(["other"], ["a", "b"])
    with pytest.raises(ValueError, match="class 'a' only in case"):
        check_known_labels(["A"], ["a", "b"])
