"""MineStudio's VPT network as a `Game` for ChildGame: the peer in tests and in the benchmark."""

import pickle
import sys
from importlib.util import find_spec, module_from_spec
from pathlib import Path

import numpy as np
import torch


def settings(scale: float) -> dict:
    """Those of OpenAI's released models, of which `scale` 1 is the 1x."""
    return {
        "hidsize": int(1024 * scale),
        "impala_width": 4 * scale,
        "attention_heads": max(2, int(8 * scale)),
        "img_shape": [128, 128, 3],
        "n_recurrence_layers": 4,
        "attention_memory_size": 256,
        "timesteps": 128,
        "use_pre_lstm_ln": False,
        "impala_kwargs": {"post_pool_groups": 1},
        "init_norm_kwargs": {"batch_norm": False, "group_norm_groups": 1},
    }


class Game:
    def create(self, scale: float, stem: str, threads: int, jitter: float = 0.0):
        """Make a random network and write it as `stem`.model and `stem`.weights."""
        # The package's own __init__ imports torchvision, for its other policies.
        sys.modules["minestudio.models"] = module_from_spec(find_spec("minestudio.models"))
        from minestudio.models.vpt.body import VPTPolicy

        torch.set_num_threads(threads)
        torch.manual_seed(0)
        self.policy, self.state = VPTPolicy(settings(scale), temperature=2.0).eval(), None
        for parameter in self.policy.parameters():  # no bias stays at 0, and no gain at 1
            size = parameter[0].numel() if parameter.ndim > 1 else 25
            parameter.data += jitter * torch.randn_like(parameter) / size**0.5
        arguments = {"net": {"args": settings(scale)}, "pi_head_opts": {"temperature": 2.0}}
        Path(f"{stem}.model").write_bytes(pickle.dumps({"model": {"args": arguments}}))
        torch.save(self.policy.state_dict(), f"{stem}.weights")
        return None, b""

    def play(self, frames: str):
        """Step on through an .npy file. Returns (T, 8762) log-probabilities."""
        images, logits = np.load(frames), []
        for image in images:
            _, self.state = self.policy.get_action({"image": image}, self.state, input_shape="*")
            logits.append(self.policy.cache_latents["pi_logits"])
        rows = [torch.cat([step["buttons"], step["camera"]], -1) for step in logits]
        return None, torch.cat(rows).numpy().tobytes()
