import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import keras_textcls as ktc
from keras_textcls.layers import cpu_kernels
from keras_textcls.text.reader import Reader
from keras_textcls.transformer import choice
from keras_textcls.transformer.cpu_encoder import CpuEncoder
from keras_textcls.transformer.loading import backbone_for, load_backbone
from keras_textcls.transformer.network import FROZEN, pooler, transformer_network
from keras_textcls.transformer.piece_files import describe_pieces
from keras_textcls.transformer.pieces import PieceEncoder
from tools.reference_vectors import TEXTS, VARIANTS, update, write_modules, write_variant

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
REFERENCES = json.loads(Path(__file__).with_name("reference_vectors.json").read_text())
BEYOND = {"id": 9000, "content": "beyond"}
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:abc\nsize 133466304\n"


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
    tokenizers = pytest.importorskip("tokenizers", "1")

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
        (["4 8 15", "16 23 42"], 500, False, choice.ENGLISH),
        (ENGLISH, 500_000, False, choice.ENGLISH_QUICK),
        (ENGLISH, 500, True, choice.ENGLISH_GPU),
        (["很好吃，送得快"], 500, False, choice.MULTILINGUAL),
        (["het pakket is nog niet aangekomen bij mij thuis"], 500, False, choice.MULTILINGUAL),
        (["saya belum menerima paket dari toko itu", ENGLISH[0]], 9, False, choice.MULTILINGUAL),
        (["zapatos rojos", "cancelar mi pedido", "cable usb"], 500, False, choice.MULTILINGUAL),
        (["où est mon colis"], 500, True, choice.MULTILINGUAL_GPU),
    ],
)
def test_auto_picks_by_language_and_hardware(texts, rows, gpu, expected):
    words = " ".join([*ENGLISH, "red shoes usb cable"]).replace(",", "").split()
    assert choice.pick_backbone(texts, rows, gpu, lambda name: words)[0] == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("queries", "expected"),
    [
        ("zapatos rojos, cancelar mi pedido, no funciona la tarjeta, hotel en madrid", False),
        ("rote schuhe, wo ist mein paket, passwort vergessen, hotel in berlin", False),
        ("sepatu merah, lupa kata sandi, cek saldo, hotel di bali", False),
        ("red shoes, nike airmax 90, iphone 15 case, samsung galaxy charger", True),
        ("atrial fibrillation, acute renal failure, chest pain, asthma inhaler", True),
    ],
)
def test_short_queries_get_a_backbone_for_their_language(queries, expected, monkeypatch):
    from_hub(choice.ENGLISH, "tokenizer.json")
    monkeypatch.setattr("keras_textcls.transformer.loading.load_backbone", lambda name, say: name)
    corpus = Reader().corpus(queries.split(", "), ["a", "b"] * 2)
    assert backbone_for(corpus, "auto") == (choice.ENGLISH if expected else choice.MULTILINGUAL)


@pytest.mark.parametrize("name", VARIANTS)
def test_a_backbone_gives_the_vectors_of_sentence_transformers(name, tmp_path):
    pytest.importorskip("onnxruntime")
    backbone = load_backbone(str(write_variant(tmp_path, name)), print)
    ids = PieceEncoder(backbone.pieces)(TEXTS)["word_ids"]
    network = transformer_network(backbone, 2, tuned_layers=1)
    for packed in (True, False):
        with cpu_kernels.forced(packed):
            ours = pooler(network)(network.get_layer(FROZEN)(ids))
        np.testing.assert_allclose(ours, REFERENCES[name], atol=2e-5)
    encoder = CpuEncoder(backbone)
    quick = [encoder(row[row > 0][None])[0] for row in ids.numpy()]
    np.testing.assert_allclose(quick, REFERENCES[name], atol=2e-5)


@pytest.mark.parametrize("name", ["gelu_new", "dense layers", "prompt", "lowered", "added tokens"])
def test_what_format_2_left_out_stays_out_for_its_checkpoints(name, tmp_path):
    old = load_backbone(str(write_variant(tmp_path, name)), print).as_in_format_2()
    assert set(json.loads(old.pieces)).isdisjoint({"prompt", "lower", "added"})
    assert (old.activation, old.pooling, old.projections, old.unit_length) == (
        "gelu",
        "mean",
        (),
        False,
    )


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        ("e5-small-v2", "query: "),
        ("models--intfloat--multilingual-e5-base/snapshots/abc", "query: "),
        ("multilingual-e5-large-instruct", None),
        ("e5-small-v2/other", None),
    ],
)
def test_e5_gets_its_prefix(folder, expected, tmp_path):
    backbone = load_backbone(str(write_variant(tmp_path / folder, "plain")), print)
    assert json.loads(backbone.pieces).get("prompt") == expected


def test_a_unigram_tokenizer_keeps_added_tokens_whole():
    pieces = ["<s>", "</s>", "<unk>", "▁good", "▁bad", "▁"]
    tokenizer = {
        "added_tokens": [{"id": 6, "content": "<url>"}, {"id": 7, "content": "<mask>"}],
        "pre_tokenizer": {"type": "Metaspace"},
        "post_processor": {"type": "RobertaProcessing", "cls": ["<s>", 0], "sep": ["</s>", 1]},
        "model": {"type": "Unigram", "unk_id": 2, "vocab": [[piece, -1.0] for piece in pieces]},
    }
    encoder = PieceEncoder(describe_pieces(tokenizer))
    ids = encoder.encode(["good<url>bad <url>", "<mask>", ""], ["word_ids"])[0]["word_ids"] - 1
    assert ids.to_list() == [[0, 3, 6, 4, 6, 1], [0, 5, 2, 1], [0, 1]]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda x: update(x / "config.json", model_type="mpnet"), "is mpnet.*function from texts"),
        (lambda x: update(x / "config.json", hidden_size=6), "could not be loaded"),
        (lambda x: update(x / "tokenizer.json", model={"type": "BPE"}), "tokenizer is BPE"),
        (lambda x: (x / "model.safetensors").rename(x / "pytorch_model.bin"), "no model.safet"),
        (lambda x: (x / "model.safetensors").write_text("cut"), "could not be loaded"),
        (lambda x: update(x / "config.json", is_decoder=True), "is a decoder"),
        (lambda x: update(x / "config.json", hidden_act="mish"), "activation is mish"),
        (lambda x: update(x / "config.json", auto_map={"AutoModel": "x.Y"}), "code of its own"),
        (lambda x: update(x / "config.json", position_embedding_type="alibi"), "alibi positions"),
        (lambda x: update(x / "config.json", num_hidden_layers=3), "lack encoder.layer.2"),
        (lambda x: update(x / "tokenizer.json", added_tokens=[BEYOND]), "has 9,001 pieces"),
        (lambda x: (x / "config.json").write_text("[]"), "not laid out as the hub's"),
        (lambda x: (x / "model.safetensors").write_text(POINTER), "Git LFS pointer"),
        (lambda x: write_modules(x, "lasttoken"), "pooling is lasttoken"),
        (lambda x: write_modules(x, "cls_token", "LSTM"), "Pooling, LSTM"),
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
