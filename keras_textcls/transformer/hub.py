"""A backbone's files, from a folder or from the Hugging Face hub. None of them is code."""

import importlib
import json
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
NEEDS = f"A backbone needs {CONFIG}, {TOKENIZER} and {WEIGHTS}; other weight files can run code."
_HUB_NAME = re.compile(r"(?:hf://)?(\w[\w.-]*(?:/\w[\w.-]*)?)(?:@(\w[\w./-]*))?")
_LOG_IN = "set HF_TOKEN or run hf auth login"
_LFS_POINTER = b"version https://git-lfs"

Say = Callable[[str], None]


def import_extra(name: str) -> Any:
    """A module of the `pretrained` extra."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise ImportError(
            'Pretrained models need the "pretrained" extra; in a clone, run '
            'pip install ".[pretrained]".'
        ) from error


class Files:
    """The files of a backbone in a folder.

    Attributes:
        name: The backbone, as the user gave it.
        commit: The hub's commit that all the files come from. A folder has none.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.commit: str | None = None

    def find(self, file: str) -> Path | None:
        """The file, or `None` if the backbone has no such file."""
        path = Path(self.name).expanduser() / file
        if not path.is_file():
            return None
        with path.open("rb") as stream:
            if stream.read(len(_LFS_POINTER)) == _LFS_POINTER:
                raise ValueError(
                    f"{path} is a Git LFS pointer, and not the file itself; run git lfs pull there."
                )
        return path

    def need(self, file: str) -> Path:
        if (path := self.find(file)) is None:
            raise FileNotFoundError(f"The backbone {self.name} has no {file}. {NEEDS}")
        return path

    def settings(self, file: str) -> Any:
        """What a JSON file holds, or `None` if the backbone has no such file."""
        return (path := self.find(file)) and read_json(path)


class HubFiles(Files):
    """The files of one commit on the hub. Only what the hub's cache lacks is downloaded."""

    def __init__(self, name: str, repository: str, revision: str | None, say: Say) -> None:
        super().__init__(name)
        self._repository, self._revision, self._say = repository, revision, say
        self._hub = import_extra("huggingface_hub")
        self._constants = import_extra("huggingface_hub.constants")
        self._unreachable = False

    def find(self, file: str) -> Path | None:
        where = {"revision": self.commit or self._revision}
        found = self._hub.try_to_load_from_cache(self._repository, file, **where)
        if found is None:
            if file.endswith(".safetensors"):
                self._announce(file)
            try:
                found = self._hub.hf_hub_download(self._repository, file, **where)
            except Exception as error:  # the client raises those of whichever HTTP library it uses
                status, code = _hub_answer(error)  # a mirror's 404 may come with no code
                if status != 404 or code in ("RepoNotFound", "RevisionNotFound"):
                    raise self._explained(error) from error
        if not isinstance(found, str):
            return None
        self.commit = Path(found).parents[file.count("/")].name
        return Path(found)

    def need(self, file: str) -> Path:
        if self.commit is None and self.find(file) is None:
            raise self._no_such_model()
        return super().need(file)

    def settings(self, file: str) -> Any:
        """A model whose main files are cached stays usable when the hub cannot be reached."""
        cached = self._hub.try_to_load_from_cache(self._repository, WEIGHTS, revision=self.commit)
        if self._unreachable:
            known = self._hub.try_to_load_from_cache(self._repository, file, revision=self.commit)
            return read_json(Path(known)) if isinstance(known, str) else None
        try:
            return super().settings(file)
        except ConnectionError:
            if self.commit is None or not isinstance(cached, str):
                raise
        self._unreachable = True
        warnings.warn(
            f"The hub cannot be reached to ask whether {self.name} has a {file}, so any pooling or "
            "prefix of its own that the file would give is left out. Run once with the network.",
            stacklevel=2,
        )
        return None

    def _announce(self, file: str) -> None:
        """The size is a courtesy. If the hub does not tell it, the download is still tried."""
        url, size = self._hub.hf_hub_url(self._repository, file, revision=self.commit), ""
        try:
            size = f" ({self._hub.get_hf_file_metadata(url, timeout=5).size / 1e6:,.0f} MB)"
        except Exception as error:
            if _hub_answer(error)[0] == 404 or self._constants.HF_HUB_OFFLINE:
                return
        part = "" if file == WEIGHTS else f"{file} of "
        self._say(f"Downloading {part}{self._repository}{size} from the Hugging Face hub.")

    def _no_such_model(self) -> OSError:
        return FileNotFoundError(
            f"The backbone {self.name} is no folder, and the hub has no such model that you may "
            f"read; check its name, or for a private model {_LOG_IN}."
        )

    def _explained(self, error: Exception) -> OSError:
        (status, code), name = _hub_answer(error), self._repository
        if self._constants.HF_HUB_OFFLINE:
            return ConnectionError(
                f"The backbone {name} is not wholly in the hub's cache, and HF_HUB_OFFLINE forbids "
                "downloading it; unset that, or give a folder as the backbone."
            )
        if code == "GatedRepo":
            return PermissionError(
                f"The backbone {name} is gated; accept its terms on its page on the hub, and then "
                f"{_LOG_IN}."
            )
        if code == "RevisionNotFound":
            return FileNotFoundError(
                f"The backbone {name} has no revision {self._revision}; give a branch, a tag or a "
                "commit after the @."
            )
        if status == 401 and re.search("credentials|token", code, re.IGNORECASE):
            return PermissionError(
                f"The hub rejected your token when asked for {name}; {_LOG_IN} with a valid one."
            )
        if status in (401, 404):
            return self._no_such_model()
        if status == 403:
            return PermissionError(
                f"Access to the backbone {name} is forbidden (403); check your token's "
                "permissions, and any proxy or mirror on the way to the hub."
            )
        reason = f"the hub answered {status}" if status else " ".join(str(error).split())
        return ConnectionError(
            f"The backbone {name} could not be downloaded ({reason:.100}). Check the network, or "
            f"give as backbone a folder with its {CONFIG}, {TOKENIZER} and {WEIGHTS}."
        )


def open_files(backbone: str, say: Say) -> Files:
    """For a folder, a hub name, or `name@revision`."""
    if Path(backbone).expanduser().is_dir():
        return Files(backbone)
    if not (match := _HUB_NAME.fullmatch(backbone)):
        raise FileNotFoundError(f"The backbone {backbone} is neither a folder nor a hub name.")
    return HubFiles(backbone, match[1], match[2], say)


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not JSON ({error}); copy it again.") from None


def _hub_answer(error: BaseException | None) -> tuple[int | None, str]:
    """The HTTP status behind an error, and the hub's own code or message for it."""
    while error is not None:
        if (response := getattr(error, "response", None)) is not None:
            headers = response.headers
            code = headers.get("X-Error-Code") or headers.get("X-Error-Message", "")
            return response.status_code, code
        error = error.__cause__
    return None, ""
