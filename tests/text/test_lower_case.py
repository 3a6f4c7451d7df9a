import json

import pytest

from keras_textcls.text.tokenizing import lower

TEXTS = [
    "It Is FINE",
    "İstanbul I\u0307 ı",
    "Ì Í Ĩ Į\u0301 I\u0300 J\u0303",
    "ΟΔΟΣ IΣ ÉCOLE Straße",
]


def test_it_is_unicodes_lower_case():
    assert [x.decode() for x in lower(TEXTS).numpy()] == [text.lower() for text in TEXTS]


@pytest.mark.parametrize("locale", ["tr_TR.UTF-8", "lt_LT.UTF-8"])
def test_the_locale_changes_nothing(locale, run_python):
    code = (
        "import json, tensorflow as tf; from keras_textcls.text.tokenizing import lower\n"
        f"both = lower({TEXTS!a}), tf.strings.lower({TEXTS!a}, encoding='utf-8')\n"
        "print(json.dumps([[x.decode() for x in each.numpy()] for each in both]))"
    )
    ours, tensorflows = json.loads(run_python("-c", code, LC_ALL=locale, LANG=locale))
    assert ours == [text.lower() for text in TEXTS] != tensorflows
