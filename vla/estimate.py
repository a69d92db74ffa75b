"""What a model in training needs of each device, worked out without loading any weights."""

from dataclasses import dataclass
from typing import Any

import torch
from transformers import AutoModelForImageTextToText, LlavaConfig

from omnijarvis.configs.lm import LmSettings
from omnijarvis.vla.backbones import family_of
from omnijarvis.vla.base import find_base, quietly
from omnijarvis.vla.network import Network
from omnijarvis.vla.vocabulary import picture_shape

PAPER_BASE = "llava-hf/llava-1.5-7b-hf"
TURN_TOKENS = 160  # the text of a decision and its reply
REPLY_TOKENS = 40


@dataclass(frozen=True)
class Footprint:
    trainable: int  # parameters, in float32
    frozen: int = 0  # parameters in bf16 that ZeRO-3 shards
    vision: int = 0  # frozen parameters that every rank holds
    example_bytes: int = 0  # activations kept for the backward pass
    pass_bytes: int = 0  # the same, whatever the number of examples

    def memory(
        self, examples: int, ranks: int, stage: int, offload: bool = False
    ) -> dict[str, int]:
        """Bytes a device under ZeRO `stage` (0 for none). `offload` moves shards to the host."""

        def held(size: int, sharded_from: int) -> int:
            return size if stage < sharded_from else 0 if offload else size // ranks

        return {
            "weights": held(2 * self.frozen + 4 * self.trainable, 3) + 2 * self.vision,
            "gradients": held(4 * self.trainable, 2),
            # AdamW's two moments and, under ZeRO, its own copy of the weights.
            "optimizer": held((12 if stage else 8) * self.trainable, 1),
            "activations": examples * self.example_bytes + self.pass_bytes,
        }


def estimate(
    settings: LmSettings, levels: tuple[int, ...], turns: int = 1, half: bool = True
) -> Footprint:
    """For dialogues of `turns` decisions with a picture each, computed in bf16 if `half`."""
    config = _config(settings)
    family, text = family_of(settings.base, config), config.get_text_config()
    with torch.device("meta"), quietly():
        model = AutoModelForImageTextToText.from_config(config)
        network = Network(family, model, text.vocab_size)
    vision, language = (sum(p.numel() for p in m.parameters()) for m in (model.model, network))
    rows = sum(levels) * text.hidden_size * (1 if network.head is None else 2)
    sizes = sum(len(p.sizes) * p.inputs + sum(p.sizes) for _, p in network.projections())
    frozen, tuned = (
        (language, settings.rank * sizes) if settings.tuning == "lora" else (0, language)
    )

    layers, width = len(network.layers), 2 if half else 4
    # What one layer keeps of a token, and of its own weights the copy that it multiplied by.
    kept = 5 * text.hidden_size + sum(network.layers[0].qkv.sizes) + 4 * text.intermediate_size
    copies = 2 * tuned // layers if half else 0
    if settings.gradient_checkpointing:
        kept += layers * text.hidden_size
    else:
        kept, copies = layers * kept, layers * copies
    tokens = TURN_TOKENS + picture_shape(family, config, settings.image_size)[1]
    logits = REPLY_TOKENS * text.vocab_size * 3 * 4  # they, their softmax and its gradient
    return Footprint(rows + tuned, frozen, vision, turns * (tokens * kept * width + logits), copies)


def _config(settings: LmSettings) -> Any:
    if settings.base == PAPER_BASE:  # the library's default sizes are its own, so no download
        return LlavaConfig(text_config={"model_type": "llama", "vocab_size": 32064})
    return find_base(settings.base, settings.revision, weights=False).config
