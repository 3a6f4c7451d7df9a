import pytest
from hypothesis import strategies as st

import keras_textcls as ktc


@pytest.fixture(scope="session")
def dense_export(dense_model, tmp_path_factory):
    return ktc.publish(dense_model, tmp_path_factory.mktemp("serving") / "dense")


@pytest.fixture(scope="session")
def wide_export(wide_model, tmp_path_factory):
    return ktc.publish(wide_model, tmp_path_factory.mktemp("serving") / "wide")


@pytest.fixture(scope="session")
def dense_onnx(dense_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("onnx") / "tickets.onnx"
    dense_model.export(path)
    return path


@pytest.fixture(scope="session")
def odd_texts():
    """A strategy for bytes: broken UTF-8, any script, and the hard cases of folding."""
    hard = (
        "aZ9 .'_\t\v\0\x1c\x7f\x85\xa0\xad\u200b\u2028\u3000\ufeff\ufffd\uffff"  # ASCII and spaces
        "İIıßẞΣσςǅﬁ…½Ａﷺéệ\u0301\u0323\u0302\u0307\u0345\u0344"  # cases, ligatures and accents
        "한하\u1112\u1161\u11ab東かｶﾞ\u3099ก\u0e34\u0e33\u0f73क\u093f\u093c\u0b47\u0b3e🙂\u200d\ufe0f"
    )
    broken = st.lists(st.sampled_from(b"\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xe0\xed\xef\xf0\xf4\xf5a"))
    pieces = st.one_of(
        st.text(hard, max_size=12).map(str.encode),
        st.text(max_size=6).map(str.encode),
        st.text(st.characters(max_codepoint=127), max_size=12).map(str.encode),
        broken.map(bytes),
        st.binary(max_size=6),
        st.sampled_from([b" parcel ", b" I was charged twice ", b"refund", b"x" * 40]),
    )
    return st.lists(pieces, max_size=5).map(b"".join)
