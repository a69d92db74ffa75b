from functools import cache

import numpy as np
import pytest
import torch
from peft import PeftModel

from omnijarvis.configs.lm import LmSettings
from omnijarvis.vla import cpu
from omnijarvis.vla.base import find_base
from omnijarvis.vla.job import LmJob
from omnijarvis.vla.pieces import Picture, Reply, Text, Turn

LEVELS = (8, 8, 8, 6, 5)
FAMILIES = ["tiny-smolvlm", "tiny-llava", "tiny-qwen"]


def picture(seed, size=64):
    return Picture(np.random.default_rng(seed).integers(256, size=(size, size, 3), dtype=np.uint8))


DIALOGUES = [
    (Turn((Text("TASK: wood\nSEE:"), picture(0)), Reply("Chop it.", (1, 2, 3, 4, 0))),),
    (Turn((Text("TASK: wood\nSEE:"), picture(1), Text("!")), Reply("Look.", (0, 1, 0, 1, 0))),),
    (Turn((Text("Why?"),), Reply("Because.")),),
    (
        Turn((picture(2, 40), Text("TASK: it")), Reply("Which?")),
        Turn((Text("stone " * 12),), Reply("Mine.", (7, 7, 7, 5, 4))),
        Turn((Text("on"), picture(3)), Reply("", (0, 0, 0, 0, 0))),
    ),
]


class Listed:
    def __init__(self, dialogues):
        self.dialogues, self.validation_size = dialogues, len(dialogues)

    def example(self, index, validation):
        return self.dialogues[index % len(self.dialogues)]


def make_job(base="tiny-smolvlm", dialogues=DIALOGUES, start=None, **settings):
    torch.manual_seed(0)
    return LmJob(LmSettings(base, **settings), LEVELS, Listed(dialogues), {"tokenizer": "t"}, start)


def trained_state(job):
    return {name: p.detach() for name, p in job.model.named_parameters() if p.requires_grad}


def disturbed(job):
    """Give every trained weight a random value that bfloat16 holds exactly."""
    for weight in trained_state(job).values():
        weight.copy_((weight + torch.randn_like(weight) * 0.05).bfloat16())
    return job


def unanswered(dialogue):
    return (*dialogue[:-1], Turn(dialogue[-1].prompt))


def stock_model(name, folder):
    """The saved adapter on the base model, by transformers and PEFT alone."""
    model = find_base(name).load().float()
    size = model.config.get_text_config().vocab_size
    model.resize_token_embeddings(size + sum(LEVELS), mean_resizing=False)
    return PeftModel.from_pretrained(model, folder / "adapter")


@torch.no_grad()
def stock_logits(model, ids, pictures):
    """The logits (L, V) of one plain pass."""
    inputs = {"input_ids": torch.tensor([ids])}
    kind = model.config.model_type
    if pictures and kind.startswith("qwen"):
        from transformers.models.qwen2_vl.image_processing_pil_qwen2_vl import (
            Qwen2VLImageProcessorPil,
        )

        processor = Qwen2VLImageProcessorPil(image_mean=[0.5] * 3, image_std=[0.5] * 3)
        inputs |= processor(list(pictures.values()), do_resize=False, return_tensors="pt")
        inputs["mm_token_type_ids"] = (inputs["input_ids"] == model.config.image_token_id).int()
    elif pictures:
        pixels = torch.tensor(np.stack(list(pictures.values()))).permute(0, 3, 1, 2) / 127.5 - 1
        inputs["pixel_values"] = (pixels if kind == "llava" else pixels[None]).contiguous()
    return model(**inputs).logits[0]


@pytest.fixture(scope="session")
def saved_lm(tmp_path_factory):
    """name -> the folder of a random adapter on that tiny model."""

    @cache
    def save(name):
        folder = tmp_path_factory.mktemp("lm 모델")
        job = disturbed(make_job(name))
        job.export(trained_state(job), folder, {})
        return folder

    return save


@pytest.fixture
def kernels(monkeypatch):
    """Use the CPU's kernels although the model is too small to repay them."""
    monkeypatch.setattr(cpu, "SMALLEST", 0)
