"""A model and its optimiser under Accelerate: alone, data-parallel, or sharded by DeepSpeed."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch
from accelerate import (
    Accelerator,
    DeepSpeedPlugin,
    DistributedDataParallelKwargs,
    InitProcessGroupKwargs,
)
from accelerate.state import AcceleratorState
from accelerate.utils import patch_environment, send_to_device
from torch import Tensor, distributed, nn

from omnijarvis.configs.progress import say
from omnijarvis.configs.train import TrainSettings
from omnijarvis.launch import ranks
from omnijarvis.launch.job import Job
from omnijarvis.launch.muon import Muon, matrices

Outputs = dict[str, Tensor]


@contextmanager
def accelerate_on(
    device: torch.device, zero_config: dict[str, Any] | None, **options: Any
) -> Iterator[Accelerator]:
    """An Accelerator that leaves no global state behind, so that another stage can follow."""
    if device.type == "cuda":
        torch.cuda.set_device(device)
    ranks.connect()
    with patch_environment(
        ACCELERATE_TORCH_DEVICE=device,
        ACCELERATE_USE_DEEPSPEED=zero_config is not None,
        ACCELERATE_USE_CPU=False,
        DS_ACCELERATOR=os.environ.get("DS_ACCELERATOR", device.type),
    ):
        plugin = _deepspeed_plugin(zero_config, device) if zero_config else None
        handlers = [DistributedDataParallelKwargs(find_unused_parameters=True)]
        if plugin and device.type == "cpu":
            # Otherwise each CPU rank believes that it is the only one.
            handlers.append(InitProcessGroupKwargs(backend="gloo"))
        try:
            accelerator = Accelerator(
                cpu=device.type == "cpu" and not plugin,
                mixed_precision="no",
                deepspeed_plugin=plugin,
                kwargs_handlers=handlers,
                **options,
            )
            if plugin:
                from transformers.integrations.deepspeed import unset_hf_deepspeed_config

                # Or transformers would shard each model made from now on, and one that rank 0
                # makes for the export would wait for the other ranks for ever.
                unset_hf_deepspeed_config()
            yield accelerator
        finally:
            AcceleratorState._reset_state(reset_partial_state=True)


def _deepspeed_plugin(config: dict[str, Any], device: torch.device) -> DeepSpeedPlugin:
    import deepspeed

    # DeepSpeed calls collectives by names that torch deprecates, and would say so at every step.
    warnings.filterwarnings("ignore", r"`torch\.distributed\.\w+` is deprecated", FutureWarning)
    if device.type == "cpu":
        # Gloo does the same without a compiler, and notices a dead rank where this would spin.
        deepspeed.ops.__compatible_ops__ = {"deepspeed_shm_comm": False}
    # Without zero.Init a job builds and inspects an ordinary model, which is sharded afterwards.
    return DeepSpeedPlugin(hf_ds_config=config, zero3_init_flag=False)


class Autocast(nn.Module):
    """Mixed precision from the inside.

    DeepSpeed turns off an autocast around its engine, and its own bfloat16 mode would round the
    parts that must stay in float32.
    """

    def __init__(self, model: nn.Module, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__()
        self.model, self.kind, self.half_precision = model, device.type, dtype != torch.float32

    def forward(self, batch: dict[str, Any]) -> Outputs:
        with torch.autocast(self.kind, torch.bfloat16, enabled=self.half_precision):
            return self.model(batch)


class Engine:
    """Steps a job's model, and reads and restores what training changes in it."""

    def __init__(
        self, accelerator: Accelerator, job: Job, settings: TrainSettings, dtype: torch.dtype
    ) -> None:
        self.accelerator, self.clip, self.device = accelerator, settings.clip, accelerator.device
        self.sharded = accelerator.state.deepspeed_plugin is not None
        model = job.model
        self.trainable = {name: p for name, p in model.named_parameters() if p.requires_grad}
        for parameter in self.trainable.values():
            parameter.data = parameter.data.float()  # bfloat16 would lose small updates
        if not self.sharded:
            model.to(self.device)
        groups = [{**group, "params": list(group["params"])} for group in job.parameter_groups()]
        self.muon = None
        if settings.optimizer == "muon" and self.sharded:
            if ranks.rank() == 0:
                say("ZeRO cuts matrices into shards, which Muon cannot use. This run uses AdamW.")
        elif settings.optimizer == "muon":
            plain = {id(p) for group in groups if "lr" not in group for p in group["params"]}
            chosen = [weight for weight in matrices(model) if id(weight) in plain]
            taken = set(map(id, chosen))
            for group in groups:
                group["params"] = [p for p in group["params"] if id(p) not in taken]
            self.muon = Muon(chosen, settings.lr, settings.weight_decay, dtype) if chosen else None
        self.adam = torch.optim.AdamW(
            [group for group in groups if group["params"]],
            lr=settings.lr,
            weight_decay=settings.weight_decay,
            fused=True,
        )
        self.peak_rates = [group["lr"] for group in self.adam.param_groups]
        self.model = model
        saved = model.state_dict().keys()
        self.buffer_names = [name for name, _ in model.named_buffers() if name in saved]
        self.network, self.optimizer = accelerator.prepare(
            Autocast(model, self.device, dtype), self.adam
        )
        self.network.train()
        if not self.sharded:
            # ZeRO gives an unused parameter a gradient of zero. So do we, to take the same steps.
            for parameter in self.trainable.values():
                parameter.grad = torch.zeros_like(parameter)

    def step(self, batches: Sequence[dict[str, Any]], rate: float) -> list[Outputs]:
        """Take one optimiser step over `batches`, at `rate` times each group's peak rate."""
        for group, peak in zip(self.adam.param_groups, self.peak_rates, strict=True):
            group["lr"] = peak * rate
        results = []
        for batch in batches:
            with self.accelerator.accumulate(self.network):
                outputs = self.network(send_to_device(batch, self.device, non_blocking=self.cuda))
                self.accelerator.backward(outputs["loss"])  # DeepSpeed also clips and steps here
            results.append({name: value.detach() for name, value in outputs.items()})
        if not self.sharded:
            if self.clip:
                nn.utils.clip_grad_norm_(self.trainable.values(), self.clip, foreach=True)
            self.optimizer.step()
            self.optimizer.zero_grad(set_to_none=False)
            if self.muon:
                self.muon.step(rate)
        return results

    @property
    def cuda(self) -> bool:
        return self.device.type == "cuda"

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        if ranks.size() > 1:
            # Rank 0's running statistics are the ones that get saved, so they are the ones judged.
            for name in self.buffer_names:
                distributed.broadcast(self.model.get_buffer(name), 0)
        self.network.eval()
        with torch.no_grad():
            yield
        self.network.train()

    def evaluate(self, batch: dict[str, Any]) -> Outputs:
        return self.network(send_to_device(batch, self.device))

    def weights(self) -> dict[str, Tensor]:
        """Trainable parameters and buffers, whole and on the CPU. All ranks call; rank 0 gets."""
        buffers = {name: self.model.get_buffer(name) for name in self.buffer_names}
        state = {}
        for name, tensor in {**self.trainable, **buffers}.items():
            with self._whole(tensor):
                if ranks.rank() == 0:
                    state[name] = tensor.detach().to("cpu", copy=True).contiguous()
        return state

    def _whole(self, tensor: Tensor) -> AbstractContextManager[None]:
        if not self.sharded:
            return nullcontext()
        from deepspeed import zero

        return zero.GatheredParameters([tensor])

    def moments(self) -> dict[str, Tensor]:
        """The optimisers' state for what this rank optimises."""
        return {
            f"{index}.{name}": value.contiguous()
            for index, tensor in enumerate(self._optimised())
            for name, value in self._state(tensor).items()
        }

    def load_moments(self, moments: dict[str, Tensor]) -> None:
        # By hand, because DeepSpeed's own checkpoints are unpickled with code enabled.
        tensors = self._optimised()
        for key, value in moments.items():
            index, name = key.split(".")
            tensor = tensors[int(index)]
            # The fused kernel pairs elements by their place in memory, so layouts must agree.
            place = value.to(tensor.device) if name == "step" else torch.empty_like(tensor)
            self._state(tensor)[name] = place.copy_(value)

    def _state(self, tensor: Tensor) -> dict[str, Tensor]:
        if self.muon and any(tensor is view for view in self.muon.views):
            return self.muon.state[tensor]
        return self.adam.state[tensor]

    def _optimised(self) -> list[Tensor]:
        if self.sharded and self.network.zero_optimization_stage() == 3:
            # Stage 3 lends its shards to the optimiser only for the length of a step.
            return self.network.optimizer.fp32_partitioned_groups_flat
        tensors = [tensor for group in self.adam.param_groups for tensor in group["params"]]
        return tensors + (self.muon.views if self.muon else [])
