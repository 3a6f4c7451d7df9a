"""A backbone's files, from a folder or from the Hugging Face hub. None of them is code."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tqdm import tqdm

from keras_textcls.data import import_extra

CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
SMALL_FILES = ["*config*.json", "modules.json", TOKENIZER, f"0_*/{TOKENIZER}", f"*{WEIGHTS}.*.json"]
NEEDS = f"{CONFIG}, {TOKENIZER} and {WEIGHTS}"
_HUB_NAME = re.compile(r"(?:hf://)?(\w[\w.-]*(?:/\w[\w.-]*)?)(?:@(\w[\w./-]*))?")
_LFS_POINTER = b"version https://git-lfs"
_LOG_IN = "set HF_TOKEN or run hf auth login"
_REFUSALS = {
    "GatedRepo": f"is gated; accept its terms on its page on the hub, and then {_LOG_IN}",
    "RevisionNotFound": "has no revision {}; give a branch, a tag or a commit after the @",
    "^401.*(credentials|token)": f"was refused to your token; {_LOG_IN} with a valid one",
    "^40[14]": "is no folder, and the hub has no such model that you may read; check its name, or "
    f"for a private model {_LOG_IN}",
    "^403": "is forbidden (403); check your token's permissions, and any proxy or mirror",
}
"""What to say when a pattern matches the hub's answer, which is its status and then its code."""

Say = Callable[[str], None]


class Files:
    """The files of a folder, a hub name, or `name@revision`.

    From the hub, the small files are downloaded at once, and the weights when they are asked for.

    Attributes:
        commit: The hub's commit that all the files come from. A folder has none.
    """

    def __init__(self, name: str, say: Say) -> None:
        self.name, self._say, self._folder = name, say, Path(name).expanduser()
        self.commit: str | None = None
        if self._folder.is_dir():
            return
        if not (match := _HUB_NAME.fullmatch(name)):
            raise FileNotFoundError(f"The backbone {name} is neither a folder nor a hub name.")
        self._hub, self._repository = import_extra("huggingface_hub", "pretrained"), match[1]
        # A branch stays at the commit that is cached, so that runs can be repeated.
        cached = self._hub.try_to_load_from_cache(self._repository, CONFIG, revision=match[2])
        revision = Path(cached).parent.name if isinstance(cached, str) else match[2]
        self._folder = self._download(SMALL_FILES, revision, tqdm_class=_NoBar)
        self.commit = self._folder.name

    def need(self, file: str) -> Path:
        if not (path := self._folder / file).is_file():
            raise FileNotFoundError(
                f"The backbone {self.name} has no {file}. A backbone needs {NEEDS}; other weight "
                "files can run code."
            )
        with path.open("rb") as stream:
            if stream.read(len(_LFS_POINTER)) == _LFS_POINTER:
                raise ValueError(
                    f"{path} is a Git LFS pointer, and not the file itself; run git lfs pull there."
                )
        return path

    def settings(self, file: str, optional: bool = False) -> Any:
        """What a JSON file holds. A missing optional file gives an empty dict."""
        if optional and not (self._folder / file).is_file():
            return {}
        data = self.need(file).read_bytes()
        try:
            return json.loads(data)
        except ValueError as error:
            path = self._folder / file
            raise ValueError(f"{path} is not JSON ({error}); copy it again.") from None

    def weights(self, folder: str) -> list[Path]:
        """The safetensors file in one of the backbone's folders, or its shards."""
        shards = self.settings(f"{folder}{WEIGHTS}.index.json", optional=True).get("weight_map", {})
        names = [folder + name for name in sorted(set(shards.values())) or [WEIGHTS]]
        if self.commit and not all((self._folder / name).is_file() for name in names):
            self._say(f"Downloading {self._repository} from the Hugging Face hub.")
            self._download(names, self.commit)
        return list(map(self.need, names))

    def _download(self, patterns: list[str], revision: str | None, **options: Any) -> Path:
        options |= {"revision": revision, "allow_patterns": patterns}
        try:
            return Path(self._hub.snapshot_download(self._repository, **options))
        except Exception as error:  # The client raises those of whichever HTTP library it uses.
            answer = _hub_answer(error)
            for pattern, reason in _REFUSALS.items():
                if re.search(pattern, answer):
                    reason = reason.format(revision)
                    raise OSError(f"The backbone {self._repository} {reason}.") from error
            reason = f"the hub answered {answer}" if answer else " ".join(str(error).split())
            raise ConnectionError(
                f"The backbone {self._repository} could not be downloaded ({reason:.100}). Check "
                f"the network and HF_HUB_OFFLINE, or give as backbone a folder with its {NEEDS}."
            ) from error


class _NoBar(tqdm):
    """Hides the progress bar that the client would show even for cached files."""

    def __init__(self, *arguments: Any, **_: Any) -> None:
        super().__init__(*arguments, total=0, disable=True)


def _hub_answer(error: BaseException | None) -> str:
    """The HTTP status behind an error, and the hub's own code or message for it."""
    while error is not None:
        if (response := getattr(error, "response", None)) is not None:
            code = response.headers.get("X-Error-Code") or response.headers.get("X-Error-Message")
            return f"{response.status_code} {code or ''}".strip()
        error = error.__cause__
    return ""
