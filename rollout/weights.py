"""Telling one agent's weights from another's, so that results stay with what was measured."""

import hashlib
from pathlib import Path

from omnijarvis.tokenizer.model import stage_of
from omnijarvis.vla.card import STAGE


def weights_fingerprint(folder: Path) -> str:
    """Of the decoder and the tuned LM. An exported copy has the same one."""
    stage = stage_of(folder)
    digest = hashlib.sha256(
        _hash(stage / "decoder.safetensors").hex()[:16].encode() if stage else b""
    )
    for part in ("adapter", "model"):
        for path in sorted((folder / STAGE / part).glob("*.safetensors")):
            digest.update(_hash(path))
    return digest.hexdigest()[:16]


def _hash(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
