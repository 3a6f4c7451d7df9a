"""A backbone's three files, from a folder or from the Hugging Face hub. None of them is code."""

import importlib
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras

CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
MODEL_TYPES = ("bert", "distilbert", "xlm-roberta")
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")

Say = Callable[[str], None]


def import_extra(name: str) -> Any:
    """A module of the `pretrained` extra."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        problem = "" if error.name == name else f" ({name} fails under Keras {keras.__version__})"
        raise ImportError(
            f'Pretrained models need the "pretrained" extra{problem}; in a clone, run '
            'pip install ".[pretrained]".'
        ) from error


def find_file(backbone: str, name: str, say: Say) -> Path:
    """One of the backbone's files. It is downloaded only if it is not in the hub's cache yet."""
    folder = Path(backbone).expanduser()
    if folder.is_dir():
        if not (folder / name).is_file():
            raise FileNotFoundError(f"The backbone {backbone} has no {name}. {_NEEDS}")
        return folder.resolve() / name
    repository = backbone.removeprefix("hf://")
    if not _HUB_NAME.fullmatch(repository):
        raise FileNotFoundError(f"The backbone {backbone} is neither a folder nor a hub name.")
    hub = import_extra("huggingface_hub")
    if isinstance(cached := hub.try_to_load_from_cache(repository, name), str):
        return Path(cached)
    try:
        size = hub.get_hf_file_metadata(hub.hf_hub_url(repository, name), timeout=10).size
        if name == WEIGHTS:
            say(
                f"Downloading {repository} ({(size or 0) / 1e6:,.0f} MB) from the Hugging Face hub."
            )
        return Path(hub.hf_hub_download(repository, name))
    except Exception as error:  # the client raises the errors of whichever HTTP library it uses
        raise _explained(error, repository, name) from error


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path} is not a JSON object ({error}); copy it again.") from None


def check_config(config: dict[str, Any]) -> None:
    """Raise the reason, for a model that is not a BERT-like encoder."""
    if config.get("model_type") not in MODEL_TYPES or "class_name" in config:
        kinds = ", ".join(MODEL_TYPES)
        raise ValueError(f"its model type is {config.get('model_type')}, and not one of {kinds}")
    activation = config.get("hidden_act", config.get("activation", "gelu"))
    positions = config.get("position_embedding_type") or "absolute"
    if not str(activation).startswith("gelu") or positions != "absolute":
        raise ValueError(f"it has {activation} activations and {positions} positions")


_NEEDS = f"A backbone needs {CONFIG}, {TOKENIZER} and {WEIGHTS}; other weight files can run code."


def _explained(error: Exception, repository: str, name: str) -> OSError:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404) and name == CONFIG:
        return FileNotFoundError(
            f"The backbone {repository} is no folder, and the hub has no such model that you may "
            "read; check its name."
        )
    if status in (401, 403, 404):
        return FileNotFoundError(f"The backbone {repository} has no {name}. {_NEEDS}")
    return ConnectionError(
        f"The backbone {repository} could not be downloaded ({' '.join(str(error).split()):.100}). "
        f"Check the network, or give as backbone a folder with its {CONFIG}, {TOKENIZER} and "
        f"{WEIGHTS}."
    )
