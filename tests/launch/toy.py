"""A small job with the awkward parts of real ones. Run as a module, it trains as a rank."""

import json
import os
import signal
import sys
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.train import TrainSettings
from omnijarvis.launch import checkpoints, ranks
from omnijarvis.launch.loop import train

SETTINGS = {"steps": 8, "batch_size": 8, "lr": 0.01, "weight_decay": 0.1, "precision": "fp32"}


class Model(nn.Module):
    def __init__(self, dropout):
        super().__init__()
        self.frozen = nn.Linear(4, 128).requires_grad_(False).bfloat16()
        # Large enough for ZeRO-3 to shard. Once centred, a bias would learn only rounding noise.
        self.hidden = nn.Linear(128, 128, bias=False)
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Linear(128, 1)
        self.sometimes = nn.Linear(128, 1)
        self.register_buffer("centre", torch.zeros(128))

    def forward(self, batch):
        hidden = self.hidden(self.frozen(batch["x"].bfloat16()).float()).float()
        centre = self.centre
        if self.training:
            centre = ranks.all_sum(hidden.mean(0)) / ranks.size()
            self.centre.lerp_(centre.detach(), 0.5)
        hidden = self.dropout((hidden - centre).tanh())
        guess = self.head(hidden) + (self.sometimes(hidden) if batch["extra"] else 0)
        index = batch["index"]
        return {
            "loss": (guess[:, 0] - batch["y"]).square().mean(),
            "index": torch.tensor([sum(index), len(index)]),
            "square": torch.tensor([sum(i * i for i in index), len(index)]),
        }


class Job:
    validation_size = 9  # with two ranks, the last pass leaves one of them nothing

    def __init__(self, dropout=0.0, data="a", on_batch=lambda indices: None):
        self.model, self.on_batch = Model(dropout), on_batch
        self.inputs = {"data": {"name": data}, "dropout": dropout}

    def parameter_groups(self):
        slow = [*self.model.head.parameters(), *self.model.sometimes.parameters()]
        return [{"params": self.model.hidden.parameters()}, {"params": slow, "lr": 0.003}]

    def batch(self, indices, validation):
        generators = [torch.Generator().manual_seed(2 * i + validation) for i in indices]
        x = torch.stack([torch.randn(4, generator=generator) for generator in generators])
        extra = not validation and indices[0] // SETTINGS["batch_size"] % 2 == 0
        batch = {"x": x, "y": x[:, 0] - x[:, 1], "index": list(indices), "extra": extra}
        return batch | ((not validation and self.on_batch(indices)) or {})

    def export(self, state, folder, metrics):
        assert ranks.rank() == 0
        if ranks.size() > 1:
            from transformers.integrations.deepspeed import is_deepspeed_zero3_enabled

            assert not is_deepspeed_zero3_enabled()  # or loading a model here would hang
        save_file(state, folder / "model.safetensors")


def run(folder, resume=False, job=None, **settings):
    settings = TrainSettings(**SETTINGS | settings)
    return train(lambda: Job(**job or {}), settings, Path(folder), resume=resume, device="cpu")


def rows(folder):
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]


def die_while_saving(step):
    """Have the last rank killed with half of that step's checkpoint written."""
    moments = checkpoints.Engine.moments

    def dying(engine):
        state = moments(engine)
        if state["0.step"] == step and ranks.rank() == ranks.size() - 1:
            os.kill(os.getpid(), signal.SIGKILL)
        return state

    checkpoints.Engine.moments = dying


def terminate_at(step):
    """A hook that sends SIGTERM to the last rank alone as it builds that step's batch."""

    def hook(indices):
        if indices[0] // SETTINGS["batch_size"] == step - 1 and ranks.rank() == ranks.size() - 1:
            os.kill(os.getpid(), signal.SIGTERM)

    return hook


def main():
    # Several runs a launch, because starting the ranks costs more than training does.
    for options in json.loads(sys.argv[-1]):
        if step := options.pop("die_while_saving", None):
            die_while_saving(step)
        if step := options.pop("terminate_at", None):
            options.setdefault("job", {})["on_batch"] = terminate_at(step)
        try:
            run(**options)
        except UserError as error:
            print(f"rank {ranks.rank()} refused: {error}\n", end="", flush=True)


if __name__ == "__main__":
    with ranks.safe_exit():
        main()
