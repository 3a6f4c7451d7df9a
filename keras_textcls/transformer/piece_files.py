"""Reading a `tokenizer.json` into the plain description that `PieceEncoder` runs."""

import base64
import json
import re
from typing import Any

from keras_textcls.data import import_extra
from keras_textcls.transformer.layout import Unsupported

_NORMAL, _UNKNOWN, _CONTROL = 1, 2, 3  # SentencePiece's types of piece
_WORDPIECE_STEPS = ("NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents")
SPLITTERS = ("BertPreTokenizer", "Whitespace", "WhitespaceSplit")
_STRUCTURAL = re.compile(r"[\[<](pad|unk|mask|cls|sep|/?s)[\]>]", re.IGNORECASE)


def describe_pieces(tokenizer: dict[str, Any], prompt: str = "", lower: bool = False) -> str:
    """The description, as JSON. It raises `Unsupported` for a kind of tokenizer that has none.

    Args:
        tokenizer: What the file holds.
        prompt: Goes before each text.
        lower: Whether to put a text in lower case first.
    """
    kind = tokenizer["model"].get("type")
    if kind is None and "continuing_subword_prefix" in tokenizer["model"]:  # older files
        kind = "BPE" if "merges" in tokenizer["model"] else "WordPiece"
    elif kind is None and "unk_id" in tokenizer["model"]:
        kind = "Unigram"
    if kind not in ("WordPiece", "Unigram"):
        raise Unsupported(f"its tokenizer is {kind}, and only WordPiece and Unigram are supported")
    description = (_wordpiece if kind == "WordPiece" else _unigram)(tokenizer)
    description |= _frame(tokenizer.get("post_processor"))
    optional = {"prompt": prompt, "lower": lower, "added": _added(tokenizer, description)}
    return json.dumps(description | {name: value for name, value in optional.items() if value})


def without(pieces: str, *names: str) -> str:
    """The description with some of its optional parts left out."""
    return json.dumps({x: value for x, value in json.loads(pieces).items() if x not in names})


def piece_count(description: dict[str, Any]) -> int:
    ends = [each["id"] + 1 for each in description.get("added", ())]
    return int(max([len(description["vocabulary"]), *ends]))


def _added(tokenizer: dict[str, Any], description: dict[str, Any]) -> list[dict[str, Any]]:
    """The tokens that are matched whole, but for those that only the model itself may place."""
    frame, added = description["before"] + description["after"], []
    for token in tokenizer.get("added_tokens", ()):
        if token["id"] in frame or _STRUCTURAL.fullmatch(token["content"]):
            continue
        if token.get("single_word"):
            raise Unsupported(f"its added token {token['content']!r} matches whole words only")
        normalized = token.get("normalized", False) and description["kind"] == "WordPiece"
        added.append({"id": token["id"], "text": token["content"], "normalized": normalized})
    return added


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
            raise Unsupported(f"its tokenizer's {part['type']} step is not supported")
    splitters = [part["type"] for part in _parts(tokenizer.get("pre_tokenizer"))]
    if not splitters or not set(splitters) <= set(SPLITTERS):
        raise Unsupported(f"its tokenizer splits words by {splitters}, which is not supported")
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
    messages = import_extra("sentencepiece.sentencepiece_model_pb2", "pretrained")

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
            raise Unsupported(f"its tokenizer's {part['type']} step is not supported")
    if "Metaspace" not in [part["type"] for part in _parts(tokenizer.get("pre_tokenizer"))]:
        raise Unsupported("its Unigram tokenizer does not mark spaces as SentencePiece does")
    return {
        "kind": "Unigram",
        "vocabulary": [piece for piece, _ in model["vocab"]],
        "model": base64.b64encode(proto.SerializeToString()).decode(),
    }
