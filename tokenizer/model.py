"""A trained tokenizer with its decoder: using it, saving it and loading it."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import atomic, read_record, write_json
from omnijarvis.configs.models import ChunkSettings, DecoderSettings, EncoderSettings
from omnijarvis.configs.settings import Settings, typed
from omnijarvis.data_pipeline.chunks import Chunk
from omnijarvis.data_pipeline.store import Episode
from omnijarvis.decoder_policy.build import build_decoder
from omnijarvis.decoder_policy.policy import Policy
from omnijarvis.launch.devices import pick_dtype
from omnijarvis.tokenizer.encoder import BehaviourEncoder, Clips, Code
from omnijarvis.worlds.world import WorldSpec

FORMAT = 1
RECORD = "tokenizer.json"
STAGES = ("dagger", "tokenizer")  # where an agent's folder may hold one; the first found is used
ROW, ROWS = 128, 16  # steps in a row, and rows in a pass, when encoding


@dataclass(eq=False)
class Tokenizer:
    spec: WorldSpec
    chunk: ChunkSettings
    encoder_settings: EncoderSettings
    decoder_settings: DecoderSettings
    encoder: BehaviourEncoder
    decoder: Policy
    repertoire: dict[str, Code] = field(default_factory=dict)  # a stated goal -> its usual code
    report: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def new(
        cls, spec: WorldSpec, settings: Settings, saved: dict[str, Tensor] | None = None
    ) -> "Tokenizer":
        chunk, encoder, decoder = settings.chunk, settings.encoder, settings.decoder
        return cls(
            spec,
            chunk,
            encoder,
            decoder,
            BehaviourEncoder(encoder, spec.frame_size, chunk.window),
            build_decoder(decoder, spec, len(encoder.levels) + 1, saved),
        )

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "Tokenizer":
        """From one stage's folder."""
        record = read_record(folder / RECORD, FORMAT)
        try:
            settings = typed(Settings, record["settings"], str(folder / RECORD))
            saved = {n: load_file(folder / f"{n}.safetensors") for n in ("encoder", "decoder")}
            tokenizer = cls.new(WorldSpec.from_json(record["world"]), settings, saved["decoder"])
            tokenizer.repertoire = {k: tuple(code) for k, code in record["repertoire"].items()}
            tokenizer.report = record["report"]
            for name, module in tokenizer._parts().items():
                module.load_state_dict(saved[name])
                module.eval()
            if tokenizer.fingerprint != record["fingerprint"]:
                raise ValueError("the encoder's weights are not the ones recorded")
        except (KeyError, TypeError, ValueError, RuntimeError, OSError, SafetensorError) as error:
            cause = str(error).splitlines()[0]
            raise UserError(f"{folder} is damaged ({cause}). Restore it from a copy.") from None
        for module in tokenizer._parts().values():
            module.to(device)
        return tokenizer

    @classmethod
    def of_agent(cls, folder: Path, device: torch.device) -> "Tokenizer":
        if not (stage := stage_of(folder)):
            raise UserError(f"{folder} has no tokenizer. Run `omnijarvis train tokenizer` first.")
        return cls.load(stage, device)

    def save(self, folder: Path) -> None:
        """The record goes last, so a folder that has one is whole."""
        for name, module in self._parts().items():
            with atomic(folder / f"{name}.safetensors") as draft:
                draft.write_bytes(_serialised(module))
        settings = {
            "chunk": asdict(self.chunk),
            "encoder": asdict(self.encoder_settings),
            "decoder": asdict(self.decoder_settings),
        }
        record = {"format": FORMAT, "fingerprint": self.fingerprint, "world": self.spec.to_json()}
        record |= {"settings": settings, "repertoire": self.repertoire, "report": self.report}
        write_json(folder / RECORD, record)

    @property
    def levels(self) -> tuple[int, ...]:
        return self.encoder.levels

    @property
    def device(self) -> torch.device:
        return self.encoder.position.weight.device

    @property
    def fingerprint(self) -> str:
        """Of what gives codes their meaning. A better decoder leaves it alone."""
        shape = repr((self.levels, sorted(asdict(self.chunk).items()))).encode()
        return hashlib.sha256(shape + _serialised(self.encoder)).hexdigest()[:16]

    @property
    def decoder_fingerprint(self) -> str:
        return hashlib.sha256(_serialised(self.decoder)).hexdigest()[:16]

    def autocast(self) -> torch.autocast:
        half = pick_dtype(self.device) == torch.bfloat16
        return torch.autocast(self.device.type, torch.bfloat16, enabled=half)

    @torch.inference_mode()
    def encode(self, rows: Sequence[tuple[np.ndarray, Sequence[int]]]) -> list[Code]:
        """Codes for the chunks of `Clips.of(rows)`. A chunk of n steps has n + 1 frames."""
        clips = Clips(*(part.to(self.device) for part in Clips.of(rows)))
        with self.autocast():
            values, _ = self.encoder(clips)
        return self.encoder.digits(values)

    def encode_episode(self, episode: Episode, chunks: Sequence[Chunk]) -> list[Code]:
        """Codes for consecutive chunks, holding only a few rows of frames at a time."""
        rows, codes = list(_rows(chunks)), []
        for i in range(0, len(rows), ROWS):
            first, last = rows[i][0], rows[i : i + ROWS][-1][-1]
            frames = episode.frames(first, last + 1)
            codes += self.encode(
                [
                    (frames[r[0] - first : r[-1] + 1 - first], [b - a for a, b in pairwise(r)])
                    for r in rows[i : i + ROWS]
                ]
            )
        return codes

    def _parts(self) -> dict[str, nn.Module]:
        return {"encoder": self.encoder, "decoder": self.decoder}


def stage_of(folder: Path) -> Path | None:
    """The stage that holds an agent folder's tokenizer and its best decoder."""
    return next((folder / stage for stage in STAGES if (folder / stage / RECORD).exists()), None)


def _serialised(module: nn.Module) -> bytes:
    return save({k: v.detach().cpu().contiguous() for k, v in module.state_dict().items()})


def _rows(chunks: Sequence[Chunk]) -> Iterator[list[int]]:
    """Group chunks into rows, each given by its boundaries."""
    row = [chunks[0].start]
    for chunk in chunks:
        if len(row) > 1 and chunk.stop - row[0] > ROW:
            yield row
            row = [chunk.start]
        row.append(chunk.stop)
    yield row
