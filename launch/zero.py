"""DeepSpeed's configuration, completed from the training settings so that the two agree."""

import os
from importlib import metadata
from importlib.resources import files
from pathlib import Path
from typing import Any

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import read_json
from omnijarvis.configs.train import TrainSettings
from omnijarvis.launch import ranks

SHIPPED = Path(str(files("omnijarvis.configs"))) / "deepspeed"
# Sections that the loop takes the place of, and the settings that say the same.
REPLACED = {
    "optimizer": "train.lr and train.weight_decay",
    "scheduler": "train.warmup",
    "bf16": "train.precision",
    "bfloat16": "train.precision",
    "fp16": "train.precision",
    "amp": "train.precision",
    "torch_autocast": "train.precision",
}


def chosen(settings: TrainSettings) -> str | None:
    """The name or path of the configuration, or None to train without DeepSpeed."""
    # Only DeepSpeed's own launcher sets CROSS_RANK.
    name = settings.deepspeed or ("zero2" if "CROSS_RANK" in os.environ else None)
    if name is None and os.environ.get("ACCELERATE_USE_DEEPSPEED", "").lower() == "true":
        raise UserError("Accelerate is set to use DeepSpeed. Say how, with train.deepspeed=zero2.")
    return name


def read_config(name: str) -> dict[str, Any]:
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.json"))}
    if name not in shipped and not Path(name).is_file():
        raise UserError(
            f"train.deepspeed is {name!r}, which is no file. "
            f"Give a JSON file or one of {', '.join(shipped)}."
        )
    config = read_json(shipped.get(name, Path(name)))
    if not isinstance(config, dict) or not isinstance(config.get("zero_optimization"), dict):
        raise UserError(
            f'{name} has no "zero_optimization" section. Start from {shipped["zero2"]}.'
        )
    return config


def complete_config(name: str, settings: TrainSettings, size: int) -> dict[str, Any]:
    """Fill in what `settings` state. A value in the file must be "auto" or the same."""
    config = read_config(name)
    stated = {
        "train_batch_size": (settings.batch_size, "batch_size"),
        "train_micro_batch_size_per_gpu": (
            settings.batch_size // (settings.accumulation * size),
            "batch_size",
        ),
        "gradient_accumulation_steps": (settings.accumulation, "accumulation"),
        "gradient_clipping": (settings.clip, "clip"),
    }
    for key, (value, setting) in stated.items():
        if config.get(key, "auto") not in ("auto", value):
            raise UserError(
                f"{name} sets {key} to {config[key]}, but train.{setting} makes it {value}. "
                "Remove it from the file."
            )
        config[key] = value
    for key, setting in REPLACED.items():
        section = config.pop(key, {})
        if not isinstance(section, dict) or not _leaves_open(section):
            raise UserError(f'{name} sets "{key}". Remove it from the file and use {setting}.')
    zero = {key: value for key, value in config["zero_optimization"].items() if value != "auto"}
    if zero.get("stage") not in (1, 2, 3):
        raise UserError(f"{name} has ZeRO stage {zero.get('stage')}. Choose 1, 2 or 3.")
    if any(isinstance(part, dict) and part.get("device") == "nvme" for part in zero.values()):
        raise UserError(f'{name} offloads to NVMe, which checkpoints do not cover. Use "cpu".')
    # Torch's fused AdamW runs on offloaded shards too, and needs no compiler.
    return {**config, "zero_optimization": zero, "zero_force_ds_cpu_optimizer": False}


def _leaves_open(section: dict[str, Any]) -> bool:
    if "enabled" in section:
        return section["enabled"] in ("auto", False)
    return all(value == "auto" for value in section.get("params", {}).values())


def require_deepspeed() -> str:
    """DeepSpeed's version."""
    try:
        return metadata.version("deepspeed")
    except metadata.PackageNotFoundError:
        raise UserError("DeepSpeed is not installed. Run: pip install deepspeed") from None


def require_launcher() -> None:
    require_deepspeed()
    if not ranks.launched():
        raise UserError(
            "train.deepspeed needs a launcher. Start the run with launch/deepspeed.sh or "
            "torchrun, or set train.deepspeed=null."
        )
