import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import keras_textcls as ktc
from keras_textcls.transformer import choice
from keras_textcls.transformer.loading import load_backbone
from keras_textcls.transformer.network import FROZEN, transformer_network
from keras_textcls.transformer.piece_files import describe_pieces
from keras_textcls.transformer.pieces import PieceEncoder

AWKWARD = [
    "École naïve, CAFÉ cre\u0300me!",
    "İstanbul'da Straße ΟΔΟΣ",
    "東京タワーへ行く 很好吃",
    "Привет, МИР… مرحبا بالعالم",
    "안녕하세요 नमस्ते दुनिया",
    "ＦＵＬＬ width ﬁne ½ $5+3=8 🙂",
    "soft\u00adhyphen tab\there no\u00a0break",
    "x" * 150,
    "",
]
ENGLISH = ["I was charged twice for the same order", "where is my parcel, it is late"]


def states(backbone, texts):
    """The last block's, with zeros for padding, and the backbone's own ids."""
    ids = PieceEncoder(backbone.pieces)(texts)["word_ids"]
    frozen = transformer_network(backbone, 2, tuned_layers=0).get_layer(FROZEN)
    return frozen(ids).numpy(), ids.numpy() - 1


def from_hub(name, file):
    hub = pytest.importorskip("huggingface_hub")
    try:
        hub.get_hf_file_metadata(hub.hf_hub_url(name, file), timeout=5)
    except Exception as error:
        pytest.skip(f"no model hub: {error}")
    return hub.hf_hub_download(name, file)


@pytest.mark.slow
@pytest.mark.parametrize("name", [choice.ENGLISH_QUICK, choice.MULTILINGUAL])
def test_the_tokenizer_gives_the_models_own_ids(name, sample, backbone):
    import tokenizers

    path = from_hub(name, "tokenizer.json")
    reference = tokenizers.Tokenizer.from_file(path)
    reference.padding = reference.truncation = None
    texts = [*AWKWARD, *sample[0][:100]]
    encoder = PieceEncoder(describe_pieces(json.loads(Path(path).read_bytes())), max_words=512)
    ours = (encoder.encode(texts, ["word_ids"])[0]["word_ids"] - 1).to_list()
    assert ours == [list(each.ids) for each in reference.compile().encode_batch(texts)]


@pytest.mark.slow
def test_a_real_models_states_are_those_of_its_onnx_copy(backbone):
    import onnxruntime

    session = onnxruntime.InferenceSession(from_hub("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    ours, ids = states(load_backbone(choice.ENGLISH_QUICK, print), AWKWARD)
    mask = (ids >= 0).astype(np.int64)
    inputs = {"input_ids": ids * mask, "attention_mask": mask, "token_type_ids": 0 * mask}
    np.testing.assert_allclose(ours, session.run(None, inputs)[0] * mask[..., None], atol=1e-4)


def test_special_tokens_in_a_text_stay_text_and_long_texts_keep_their_frame(backbone):
    encoder = PieceEncoder(load_backbone(str(backbone), print).pieces, max_words=8)
    for ids in encoder(["[SEP] x", "refund " * 99])["word_ids"].numpy() - 1:
        assert (ids[0], ids[7], ids.tolist().count(3)) == (2, 3, 1)


@pytest.mark.parametrize(
    ("texts", "rows", "gpu", "expected"),
    [
        (ENGLISH, 500, False, choice.ENGLISH),
        (["red shoes", "usb cable"], 500, False, choice.ENGLISH),
        (ENGLISH, 500_000, False, choice.ENGLISH_QUICK),
        (ENGLISH, 500, True, choice.ENGLISH_GPU),
        (["很好吃，送得快"], 500, False, choice.MULTILINGUAL),
        (["het pakket is nog niet aangekomen bij mij thuis"], 500, False, choice.MULTILINGUAL),
        (["saya belum menerima paket dari toko itu", ENGLISH[0]], 9, False, choice.MULTILINGUAL),
        (["où est mon colis"], 500, True, choice.MULTILINGUAL_GPU),
    ],
)
def test_auto_picks_by_language_and_hardware(texts, rows, gpu, expected):
    assert choice.pick_backbone(texts, rows, gpu)[0] == expected


def edit(path, change):
    path.write_text(json.dumps(json.loads(path.read_text()) | change))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda x: edit(x / "config.json", {"model_type": "mpnet"}), "model type is mpnet"),
        (lambda x: edit(x / "config.json", {"hidden_size": 6}), "could not be loaded"),
        (lambda x: edit(x / "tokenizer.json", {"model": {"type": "BPE"}}), "tokenizer is BPE"),
        (lambda x: (x / "model.safetensors").rename(x / "pytorch_model.bin"), "no model.safet"),
        (lambda x: (x / "model.safetensors").write_text("cut"), "could not be loaded"),
        (lambda x: shutil.rmtree(x), "neither a folder nor a hub name"),
    ],
)
def test_a_backbone_that_will_not_do_gets_one_line(damage, message, backbone, tiny, tmp_path):
    folder = shutil.copytree(backbone, tmp_path / "copy")
    damage(folder)
    with pytest.raises((ValueError, OSError), match=message) as caught:
        ktc.train(*tiny, teacher="auto", backbone=folder)
    assert "\n" not in str(caught.value)


def test_without_the_extra_the_error_names_it(tiny, monkeypatch):
    monkeypatch.setitem(sys.modules, "safetensors", None)
    with pytest.raises(ImportError, match='the "pretrained" extra'):
        ktc.train(*tiny, vectors="pretrained")
