"""Tiny random base models, one of each family, for smoke runs and tests. Nothing is downloaded."""

import copy
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForImageTextToText

_CONTROL_TOKENS = [
    *("<image>", "<s>", "</s>", "<|im_start|>", "<|im_end|>", "<end_of_utterance>"),
    *("<fake_token_around_image>", "<global-img>", "<|vision_start|>", "<|vision_end|>"),
]
_IMAGE = 256  # the first id after the bytes
_TEXT = {
    "vocab_size": 320,
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "max_position_embeddings": 8192,
    "pad_token_id": None,
    "bos_token_id": None,
    "eos_token_id": None,
}
_VISION = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "image_size": 128,
}
TINY: dict[str, dict[str, Any]] = {
    "tiny-smolvlm": {
        "model_type": "idefics3",
        "text_config": {**_TEXT, "model_type": "llama", "head_dim": 64},
        "vision_config": {**_VISION, "patch_size": 16},
        "scale_factor": 4,
        "pad_token_id": None,
    },
    "tiny-llava": {
        "model_type": "llava",
        "text_config": {**_TEXT, "model_type": "llama"},
        "vision_config": {**_VISION, "model_type": "clip_vision_model", "patch_size": 32},
    },
    "tiny-qwen": {
        "model_type": "qwen2_vl",
        "text_config": {
            **_TEXT,
            "rope_parameters": {"rope_type": "default", "mrope_section": [4, 6, 6]},
        },
        "vision_config": {"depth": 1, "embed_dim": 32, "hidden_size": 64, "num_heads": 2},
        "tie_word_embeddings": True,
    },
}


def tiny_config(name: str) -> Any:
    return AutoConfig.for_model(**copy.deepcopy(TINY[name]), image_token_id=_IMAGE)


def tiny_tokenizer() -> Tokenizer:
    """One token a byte."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({byte: i for i, byte in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(_CONTROL_TOKENS)
    return tokenizer


def tiny_model(config: Any) -> Any:
    """The same weights on every machine, because a saved adapter holds only the base's name."""
    with torch.random.fork_rng(devices=[]):
        model = AutoModelForImageTextToText.from_config(config)
    rng = np.random.RandomState(0)  # the one generator whose stream NumPy promises to keep
    for name, weight in sorted(model.named_parameters()):
        noise = torch.from_numpy(rng.standard_normal(weight.shape)).float()
        if weight.ndim > 1:
            weight.data = noise / weight[0].numel() ** 0.5
        else:
            weight.data = noise / 10 + name.endswith("weight")
    # With small rows in the frozen head, no adapter could make the model sure of a token.
    model.get_output_embeddings().weight.data *= 2
    for weight in model.parameters():
        weight.data = weight.data.bfloat16()  # as real ones are stored
    return model.eval()
