"""The ONNX graph reads any bytes as the TensorFlow encoder does."""

import itertools

import numpy as np
import onnxruntime
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from keras_textcls import TextEncoder
from keras_textcls.layers import TextPooling
from keras_textcls.onnx_builder import build
from keras_textcls.serving.onnx_graph import characters, layers, splitting
from keras_textcls.serving.onnx_graph.fingerprint import fingerprints
from keras_textcls.serving.onnx_graph.perfect_hash import HIGH_BIT, perfect_hash

INPUTS = {"bytes": (np.uint8, ["bytes"]), "lengths": (np.int64, ["batch"])}


def session_of(function, inputs):
    graph = build(lambda *x: {f"out{n}": (y, [None]) for n, y in enumerate(function(*x))}, inputs)
    return onnxruntime.InferenceSession(graph.SerializeToString())


def word_splitter(encoder, quickly):
    def words_of(data, lengths):
        texts = splitting.cut(data, lengths, encoder.max_bytes)
        points = splitting.points_of(texts, encoder.tokenizer)
        if not quickly:
            return [points, *splitting.split(points, encoder.tokenizer)]
        found, places = splitting.split_quickly(texts)
        return [points, *found, places]

    session = session_of(words_of, INPUTS)

    def check(texts):
        data, lengths = np.frombuffer(b"".join(texts), np.uint8), np.array(list(map(len, texts)))
        points, letters, starts, *places = session.run(None, {"bytes": data, "lengths": lengths})
        mark, spaced = chr(characters.END), np.insert(letters, np.flatnonzero(starts), ord(" ") + 1)
        words = "".join(map(chr, spaced[spaced > 0] - 1)).split(mark)[1:-1]
        words = [words[place] for place in places[0]] if quickly else words
        normalized = encoder.normalize(texts)
        assert "".join(map(chr, points)).split(mark)[1:-1] == [
            text.decode() for text in normalized.numpy()
        ]
        assert [x.encode().split() for x in words] == encoder.splitter.split(normalized).to_list()

        return places

    return check


@pytest.mark.parametrize(
    ("tokenizer", "quickly"),
    [("unicode", True), ("unicode", False), ("punctuation", False), ("spaces", False)],
)
def test_arbitrary_bytes_and_scripts_give_the_same_words(tokenizer, quickly, odd_texts):
    check = word_splitter(TextEncoder(tokenizer=tokenizer, max_words=3, max_characters=1), quickly)

    @settings(max_examples=100, derandomize=True, deadline=None, database=None)
    @given(st.lists(odd_texts, min_size=1, max_size=6))
    def same(texts):
        check(texts)

    same()


@pytest.mark.parametrize("tokenizer", ["unicode", "punctuation"])
def test_every_character_gives_the_same_words(tokenizer):
    points = np.r_[1:0xD800, 0xE000:0x20000, 0x2F800:0x2FA20, 0xE0000:0xE0200]
    rest = np.r_[0x20000 : characters.COUNT : 97, characters.COUNT - 2, characters.COUNT - 1]
    pieces = [f"{x}aΣ{x}b {x}" for x in map(chr, np.r_[points, rest])]
    texts = ["".join(pieces[n : n + 50]).encode() for n in range(0, len(pieces), 50)]
    texts += [b"\0", b" a \0 b", b"c"]
    word_splitter(TextEncoder(tokenizer=tokenizer), False)(texts)


def test_the_short_cut_reads_each_character_and_each_broken_one_as_the_long_way_does():
    points = np.r_[0x80:0x3500, 0x9F00:0xAD00, 0xD700:0xD800, 0xF800:0x20100]
    texts = [f"e{x}{x}a {x}".encode() for x in map(chr, points)]
    edges = 0x20, 0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0, 0xFF
    for lead, *rest in itertools.product(range(0xBF, 0xF6), edges, edges[2::5], edges[2::5]):
        texts += [bytes([lead, *rest])[:length] for length in (1, 2, 3, 4)]
    word_splitter(TextEncoder(), True)(texts)


def test_everyday_texts_take_the_short_cut():
    texts = ["e\u0301", "Größe…", "ÉTÉ\u00a0à", "請求書がない", "한글", "Привет 🙂\ufe0f", "plain"]
    (places,) = word_splitter(TextEncoder(), True)([text.encode() for text in texts])
    assert places.tolist() == [6, 0, 1, 2, 3, 4, 5]  # Only a text that is not simple is moved.


@pytest.mark.parametrize(("padding_value", "highest"), [(None, -2), (0.0, 0)])
def test_the_maximum_treats_padding_as_the_layer_does(padding_value, highest):
    layer, render = TextPooling("max", padding_value=padding_value), layers.RENDERERS[TextPooling]
    inputs = dict.fromkeys(["values", "mask"], (np.float32, [None] * 3))
    session = session_of(lambda *x: [render(layer, layers.Masked(*x)).values.reshape(-1)], inputs)
    values = np.array([[[-3], [-2], [0]], [[0], [0], [0]]], np.float32)
    (found,) = session.run(None, {"values": values, "mask": np.float32(values < 0)})
    assert found.tolist() == [highest, 0]


def test_the_word_hash_at_every_length():
    inputs = {name: (np.int64, [None]) for name in ("data", "starts", "lengths")}
    session = session_of(lambda *x: [fingerprints(*x)], inputs)
    for longest in (3, 16, 32, 64, 300):
        words = list(map(np.random.default_rng(0).bytes, range(1, longest + 1)))
        lengths = np.arange(longest) + 1
        given = {"data": np.array(list(b"".join(words))), "starts": np.cumsum(lengths) - lengths}
        (found,) = session.run(None, given | {"lengths": lengths})
        wanted = tf.fingerprint(tf.constant(words)).numpy().view("<u8")[:, 0]
        np.testing.assert_array_equal(found, wanted)


@pytest.mark.parametrize("count", [0, 700, 30_000, 400_000])
def test_every_key_has_a_slot_of_its_own(count):
    drawn = np.random.default_rng(count).integers(2**31, size=count)
    keys = np.unique(np.r_[0, HIGH_BIT, drawn]).astype(np.int32)
    count = len(keys)
    moduli, holders = perfect_hash(keys)
    np.testing.assert_array_equal(
        holders[(keys | HIGH_BIT) % moduli[keys % len(moduli)]], np.arange(count)
    )
    assert holders[0] == -1 and (holders >= 0).sum() == count
