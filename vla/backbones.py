"""All that differs between the families of base models.

Each has a Llama-style text model, which `network.py` runs, so a family is its chat format and the
way that it turns pixels into tokens.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from omnijarvis.configs.errors import UserError


@dataclass(frozen=True)
class Family:
    text_model: str  # the attribute of `model.model` that holds it
    opening: str  # before the first prompt
    between: str  # after a reply's end, before the next prompt
    cue: str  # between a prompt and its reply
    end: str  # the token that ends a reply
    gap: str  # before the text of a prompt or reply
    around_picture: tuple[str, str]
    cell: Callable[[Any], int]  # config -> pixels along the side of one image token
    # `model.model` and normalised pixels (B, 3, S, S) -> image tokens (B, T, D)
    features: Callable[[Any, Tensor], Tensor]
    extra_tokens: Callable[[Any], int] = lambda config: 0  # in a picture, besides its grid
    grid_positions: bool = False  # whether rotary positions follow a picture's rows and columns


def _smolvlm_features(model: Any, pixels: Tensor) -> Tensor:
    return model.connector(model.vision_model(pixel_values=pixels).last_hidden_state)


def _llava_features(model: Any, pixels: Tensor) -> Tensor:
    tokens = model.get_image_features(pixels, interpolate_pos_encoding=True).pooler_output
    return torch.stack(tokens)


def _llava_extra_tokens(config: Any) -> int:
    has_class_token = config.vision_config.model_type == "clip_vision_model"
    return has_class_token - (config.vision_feature_select_strategy == "default")


def _qwen_features(model: Any, pixels: Tensor) -> Tensor:
    vision = model.config.vision_config
    patch, merge = vision.patch_size, vision.spatial_merge_size
    count, side = len(pixels), pixels.shape[-1] // patch
    cells = pixels.view(count, 3, 1, side // merge, merge, patch, side // merge, merge, patch)
    # The tower reads video: a still picture is its own next frame.
    cells = cells.expand(-1, -1, vision.temporal_patch_size, *cells.shape[3:])
    patches = cells.permute(0, 3, 6, 4, 7, 1, 2, 5, 8).reshape(count * side * side, -1)
    grids = torch.tensor([[1, side, side]] * count, device=pixels.device)
    return torch.stack(model.get_image_features(patches, grids).pooler_output)


SMOLVLM = Family(
    text_model="text_model",
    opening="<|im_start|>User:",
    between="\nUser:",
    cue="<end_of_utterance>\nAssistant:",
    end="<end_of_utterance>",
    gap=" ",
    around_picture=("<fake_token_around_image><global-img>", "<fake_token_around_image>"),
    cell=lambda config: config.vision_config.patch_size * config.scale_factor,
    features=_smolvlm_features,
)
LLAVA = Family(
    text_model="language_model",
    opening="<s>USER:",
    between="USER:",
    cue="ASSISTANT:",
    end="</s>",
    gap="",  # its tokenizer puts a space before every text
    around_picture=("", "\n"),
    cell=lambda config: config.vision_config.patch_size,
    features=_llava_features,
    extra_tokens=_llava_extra_tokens,
)
QWEN_VL = Family(
    text_model="language_model",
    opening="<|im_start|>user\n",
    between="\n<|im_start|>user\n",
    cue="<|im_end|>\n<|im_start|>assistant\n",
    end="<|im_end|>",
    gap="",
    around_picture=("<|vision_start|>", "<|vision_end|>"),
    cell=lambda config: config.vision_config.patch_size * config.vision_config.spatial_merge_size,
    features=_qwen_features,
    grid_positions=True,
)

# By the model types of the whole and of its text model.
FAMILIES = {
    ("idefics3", "llama"): SMOLVLM,
    ("smolvlm", "llama"): SMOLVLM,
    ("llava", "llama"): LLAVA,
    ("qwen2_vl", "qwen2_vl_text"): QWEN_VL,
    ("qwen2_5_vl", "qwen2_5_vl_text"): QWEN_VL,
}


def family_of(name: str, config: Any) -> Family:
    kind = (config.model_type, config.get_text_config().model_type)
    if kind not in FAMILIES:
        raise UserError(
            f"{name} is a {kind[0]} model with a {kind[1]} text model. "
            "Choose a SmolVLM, a LLaVA built on Llama, a Qwen2-VL or a Qwen2.5-VL."
        )
    return FAMILIES[kind]
