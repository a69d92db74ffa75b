"""The `tokenizer` training stage."""

from collections.abc import Sequence
from pathlib import Path

from omnijarvis.configs.settings import Settings
from omnijarvis.data_pipeline.mixture import Mixture
from omnijarvis.launch.devices import pick_device
from omnijarvis.launch.loop import train
from omnijarvis.tokenizer.job import TokenizerJob
from omnijarvis.tokenizer.model import Tokenizer
from omnijarvis.tokenizer.refine import DecoderJob

STAGE = "tokenizer"


def train_tokenizer(
    settings: Settings,
    data: Sequence[Path],
    out: Path,
    *,
    resume: bool = False,
    device: str | None = None,
    start: Path | None = None,
) -> dict[str, float]:
    """With `start`, an agent's folder, its codes are kept and only its decoder learns."""
    mixture = Mixture(data, settings.data)

    def make_job() -> TokenizerJob | DecoderJob:
        if start:
            tokenizer = Tokenizer.of_agent(start, pick_device(device))
            return DecoderJob(tokenizer, mixture, settings, settings.tokenizer.seed)
        inputs = settings.sections("data", "chunk", "encoder", "decoder", "loss")
        return TokenizerJob(settings, mixture, inputs | {"datasets": mixture.fingerprints})

    return train(make_job, settings.tokenizer, out / STAGE, resume=resume, device=device)
