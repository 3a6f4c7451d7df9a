"""Reading a `tokenizer.json` into the plain description that `PieceEncoder` runs."""

import base64
import importlib
import json
from typing import Any

_NORMAL, _UNKNOWN, _CONTROL = 1, 2, 3  # SentencePiece's types of piece
_WORDPIECE_STEPS = ("NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents")
_SPLITTERS = ("BertPreTokenizer", "Whitespace", "WhitespaceSplit")


def describe_pieces(tokenizer: dict[str, Any]) -> str:
    """The description, as JSON; a `ValueError` for a kind of tokenizer that has none."""
    kind = tokenizer["model"].get("type")
    if kind is None and "continuing_subword_prefix" in tokenizer["model"]:  # older files
        kind = "BPE" if "merges" in tokenizer["model"] else "WordPiece"
    elif kind is None and "unk_id" in tokenizer["model"]:
        kind = "Unigram"
    if kind not in ("WordPiece", "Unigram"):
        raise ValueError(f"its tokenizer is {kind}, and only WordPiece and Unigram are supported")
    description = (_wordpiece if kind == "WordPiece" else _unigram)(tokenizer)
    return json.dumps(description | _frame(tokenizer.get("post_processor")))


def _parts(component: dict[str, Any] | None) -> list[dict[str, Any]]:
    if component is None:
        return []
    if component["type"] != "Sequence":
        return [component]
    inner = next(value for value in component.values() if isinstance(value, list))
    return [part for each in inner for part in _parts(each)]


def _frame(processor: dict[str, Any] | None) -> dict[str, list[int]]:
    """The ids that go before and after a text's own."""
    frame: dict[str, list[int]] = {"before": [], "after": []}
    for part in _parts(processor):
        if "cls" in part:
            return {"before": [part["cls"][1]], "after": [part["sep"][1]]}
        side = "before"
        for item in part.get("single", ()):
            if "Sequence" in item:
                side = "after"
            else:
                frame[side] += part["special_tokens"][item["SpecialToken"]["id"]]["ids"]
    return frame


def _wordpiece(tokenizer: dict[str, Any]) -> dict[str, Any]:
    steps = []
    for part in _parts(tokenizer.get("normalizer")):
        if part["type"] == "BertNormalizer":
            lower = part["lowercase"]
            strip = lower if part.get("strip_accents") is None else part["strip_accents"]
            steps += ["Clean"] * part["clean_text"] + ["Chinese"] * part["handle_chinese_chars"]
            steps += ["NFD", "StripAccents"] * strip + ["Lowercase"] * lower
        elif part["type"] in _WORDPIECE_STEPS:
            steps.append(part["type"])
        else:
            raise ValueError(f"its tokenizer's {part['type']} step is not supported")
    splitters = [part["type"] for part in _parts(tokenizer.get("pre_tokenizer"))]
    if not splitters or not set(splitters) <= set(_SPLITTERS):
        raise ValueError(f"its tokenizer splits words by {splitters}, which is not supported")
    model = tokenizer["model"]
    names = dict.fromkeys(range(max(model["vocab"].values()) + 1), "")
    names |= {index: piece for piece, index in model["vocab"].items()}
    return {
        "kind": "WordPiece",
        "steps": steps + splitters,
        "vocabulary": list(names.values()),
        "unknown": model["unk_token"],
        "prefix": model["continuing_subword_prefix"],
        "longest_word": model["max_input_chars_per_word"],
    }


def _unigram(tokenizer: dict[str, Any]) -> dict[str, Any]:
    """As the SentencePiece model that it was converted from, with the ids in the file's order."""
    messages = importlib.import_module("sentencepiece.sentencepiece_model_pb2")

    model, proto = tokenizer["model"], messages.ModelProto()
    special = {each["id"] for each in tokenizer.get("added_tokens", ())}
    for index, (piece, score) in enumerate(model["vocab"]):
        kind = _UNKNOWN if index == model["unk_id"] else _CONTROL if index in special else _NORMAL
        proto.pieces.add(piece=piece, score=score, type=kind)
    for part in _parts(tokenizer.get("normalizer")):
        if part["type"] == "Precompiled":
            table = base64.b64decode(part["precompiled_charsmap"] or "")
            proto.normalizer_spec.precompiled_charsmap = table
        elif part["type"] != "Strip" and part.get("pattern") != {"Regex": " {2,}"}:
            raise ValueError(f"its tokenizer's {part['type']} step is not supported")
    if "Metaspace" not in [part["type"] for part in _parts(tokenizer.get("pre_tokenizer"))]:
        raise ValueError("its Unigram tokenizer does not mark spaces as SentencePiece does")
    return {
        "kind": "Unigram",
        "vocabulary": [piece for piece, _ in model["vocab"]],
        "model": base64.b64encode(proto.SerializeToString()).decode(),
    }
