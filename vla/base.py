"""Finding a base model: a tiny one, a folder, the local Hub cache or, last, the Hub."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from huggingface_hub.errors import RevisionNotFoundError
from safetensors import SafetensorError
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModelForImageTextToText
from transformers.utils import logging

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import read_json
from omnijarvis.vla.backbones import Family, family_of
from omnijarvis.vla.tiny import TINY, tiny_config, tiny_model, tiny_tokenizer

_DESCRIPTION = ["config.json", "tokenizer.json", "preprocessor_config.json"]
_EXTRAS = ["tokenizer_config.json", "processor_config.json", "chat_template.*"]  # for transformers
_INDEX = "model.safetensors.index.json"


@dataclass(frozen=True)
class Base:
    name: str
    revision: str | None
    folder: Path | None  # None for a tiny model
    config: Any
    family: Family
    tokenizer: Tokenizer
    pixel_statistics: dict[str, list[float]]  # image_mean and image_std

    @property
    def fingerprint(self) -> str:
        return _fingerprint(self.folder) if self.folder else self.name

    def load(self) -> Any:
        """The transformers model, on the CPU, in the dtype that it is stored in."""
        if self.folder is None:
            return tiny_model(tiny_config(self.name))
        try:
            with quietly():
                model, report = AutoModelForImageTextToText.from_pretrained(
                    self.folder, dtype="auto", use_safetensors=True, output_loading_info=True
                )
        except (OSError, RuntimeError, SafetensorError) as error:
            raise _damaged(self.folder, error) from None
        if report["missing_keys"]:
            raise _damaged(self.folder, f"it lacks {min(report['missing_keys'])}")
        return model


@contextmanager
def quietly() -> Iterator[None]:
    """Hide transformers' progress bars and its remarks on settings that we do not use."""
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()


def find_base(
    name: str, revision: str | None = None, *, fingerprint: str | None = None, weights: bool = True
) -> Base:
    """Describe a base model without loading it. With `fingerprint`, only those weights will do."""
    if name in TINY:
        config = tiny_config(name)
        statistics = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
        return Base(name, None, None, config, family_of(name, config), tiny_tokenizer(), statistics)
    folder = Path(name).expanduser()
    if folder.is_dir():
        name, revision = str(folder.resolve()), None
    else:
        cached = cached_base(name, revision, fingerprint, weights)
        folder = cached or _download(name, revision, fingerprint, weights)
        revision = folder.name
    if missing := _missing(folder, weights):
        raise UserError(f"The base model {name} has no {missing[0]}. Check lm.base.")
    if fingerprint and _fingerprint(folder) != fingerprint:
        raise UserError(
            f"The weights of {name} are not those that the adapter was trained on. "
            "Restore them, or train again."
        )
    try:
        with quietly():
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        processor = read_json(folder / "preprocessor_config.json")
        statistics = {key: processor[key] for key in ("image_mean", "image_std")}
    except Exception as error:  # tokenizers raises nothing narrower
        raise _damaged(folder, error) from None
    return Base(name, revision, folder, config, family_of(name, config), tokenizer, statistics)


def cached_base(
    name: str, revision: str | None = None, fingerprint: str | None = None, weights: bool = True
) -> Path | None:
    """The folder of a Hub model in the local cache, if it is whole. Never uses the network."""
    # A fingerprint identifies the weights under any revision, which mirrors name differently.
    for candidate in (revision, None) if fingerprint else (revision,):
        try:
            folder = _snapshot(name, candidate, weights, local_files_only=True)
        except (OSError, ValueError):
            continue
        if not _missing(folder, weights) and fingerprint in (None, _fingerprint(folder)):
            return folder
    return None


def _download(name: str, revision: str | None, fingerprint: str | None, weights: bool) -> Path:
    try:
        return _snapshot(name, revision, weights)
    except Exception as error:  # the client passes on the errors of whichever transport it uses
        if isinstance(error, RevisionNotFoundError) and fingerprint and revision:
            return _download(name, None, fingerprint, weights)
        raise UserError(
            f"The base model {name} is not a folder, is not in the Hugging Face cache and could "
            f"not be downloaded ({type(error).__name__}). Check its name and revision, and "
            "connect to the network once."
        ) from None


def _snapshot(name: str, revision: str | None, weights: bool, **options: Any) -> Path:
    files = [*_DESCRIPTION, *_EXTRAS, "model*.safetensors", _INDEX] if weights else _DESCRIPTION
    return Path(snapshot_download(name, revision=revision, allow_patterns=files, **options))


def _weight_files(folder: Path) -> list[str]:
    if (folder / _INDEX).is_file():
        return sorted(set(read_json(folder / _INDEX)["weight_map"].values()))
    return ["model.safetensors"]


def _missing(folder: Path, weights: bool) -> list[str]:
    needed = _DESCRIPTION + (_weight_files(folder) if weights else [])
    return [file for file in needed if not (folder / file).is_file()]


def _fingerprint(folder: Path) -> str:
    """A hash of samples from the weights: reading gigabytes would slow every start."""
    digest = hashlib.sha256()
    for path in sorted(folder.glob("model*.safetensors")):
        with path.open("rb") as file:
            for part in range(64):
                file.seek(path.stat().st_size * part // 64)
                digest.update(file.read(4096))
    return digest.hexdigest()[:16]


def _damaged(folder: Path, cause: object) -> UserError:
    reason = str(cause).partition("\n")[0]
    return UserError(f"The model in {folder} cannot be read ({reason}). Restore it from a copy.")
