"""A tuned model's folder: `lm.json`, and a PEFT `adapter/` or a whole transformers `model/`."""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from itertools import accumulate
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import atomic, read_record, write_json
from omnijarvis.configs.lm import LmSettings
from omnijarvis.vla.base import Base, find_base, quietly
from omnijarvis.vla.network import Eyes, Network
from omnijarvis.vla.projection import LORA_SCALE
from omnijarvis.vla.vocabulary import Vocabulary

FORMAT = 1
ADAPTER = Path("adapter", "adapter_model.safetensors")
BUNDLED = "./base"  # the name of a base model that was exported along with its adapter


@dataclass(frozen=True)
class Record:
    """What `lm.json` says."""

    settings: LmSettings
    levels: tuple[int, ...]
    base: str
    revision: str | None
    base_fingerprint: str  # of the weights that the adapter goes on, or of the fully tuned ones
    tokenizer: str | None  # the behaviour tokenizer's fingerprint

    @classmethod
    def read(cls, folder: Path) -> "Record":
        path = folder / "lm.json"
        stored = read_record(path, FORMAT)
        try:
            values = {field.name: stored[field.name] for field in fields(cls)}
            if values["base"] == BUNDLED:
                values["base"] = values["settings"]["base"] = str((folder / BUNDLED).resolve())
            values["settings"] = LmSettings(**values["settings"])
            values["levels"] = tuple(map(int, values["levels"]))
        except (KeyError, TypeError, ValueError) as error:
            raise UserError(f"{path} is damaged ({error!r}). Restore it from a copy.") from None
        return cls(**values)

    def write(self, folder: Path, metrics: dict[str, float]) -> None:
        write_json(folder / "lm.json", {"format": FORMAT, **asdict(self), "metrics": metrics})


@dataclass(frozen=True)
class Model:
    """A language model in memory."""

    base: Base
    vocabulary: Vocabulary
    network: Network
    eyes: Eyes

    @classmethod
    def build(cls, base: Base, levels: tuple[int, ...], image_size: int, tuned: bool) -> "Model":
        """`tuned` says that the base's own vocabulary already ends in the behaviour tokens."""
        text_size = base.config.get_text_config().vocab_size - (sum(levels) if tuned else 0)
        vocabulary = Vocabulary(base, levels, image_size, text_size)
        whole = base.load()
        return cls(base, vocabulary, Network(base.family, whole, text_size), Eyes(base, whole))


def load(folder: Path, record: Record) -> tuple[Model, dict[str, Tensor]]:
    """The model with its behaviour rows, and its adapters by the network's names, not applied."""
    size = record.settings.image_size
    if record.settings.tuning == "full":
        if not (folder / "model").is_dir():
            raise UserError(f"{folder / 'model'} is missing. Restore it from a copy.")
        base = find_base(str(folder / "model"), fingerprint=record.base_fingerprint)
        return Model.build(base, record.levels, size, tuned=True), {}
    try:
        with safe_open(folder / ADAPTER, "pt") as file:
            if (file.metadata() or {}).get("tokenizer") != str(record.tokenizer):
                raise UserError(
                    f"The adapter in {folder} was trained on another behaviour tokenizer. "
                    "Restore the agent's own adapter, or train the LM again."
                )
            base = find_base(record.base, record.revision, fingerprint=record.base_fingerprint)
            model = Model.build(base, record.levels, size, tuned=False)
            state = {
                ours: torch.cat([file.get_tensor(key) for key in keys])
                for ours, keys, _ in _adapter_keys(model)
            }
    except (OSError, SafetensorError) as error:
        raise UserError(
            f"{folder / ADAPTER} cannot be read ({error}). Restore it from a copy."
        ) from None
    if len(state["code_embedding"]) != sum(record.levels):
        raise UserError(f"The adapter in {folder} does not fit its lm.json. Restore both.")
    for name in state.keys() & {"code_embedding", "code_head"}:
        setattr(model.network, name, nn.Parameter(state.pop(name).float(), requires_grad=False))
    return model, state


def _prefix(model: Model) -> str:
    return f"model.{model.base.family.text_model}"


def _adapter_keys(model: Model) -> Iterator[tuple[str, list[str], int | list[int]]]:
    """Each of our tuned tensors, PEFT's names for its parts, and how `tensor_split` finds them."""
    rows = "token_adapter.trainable_tokens_delta"
    text = f"base_model.model.{_prefix(model)}"
    yield "code_embedding", [f"{text}.embed_tokens.{rows}"], 1
    if model.network.head is not None:
        yield "code_head", [f"base_model.model.lm_head.{rows}"], 1
    for name, projection in model.network.projections():
        parts = [f"{text}.{name.rpartition('.')[0]}.{part}" for part in projection.names]
        yield f"{name}.lora_a", [f"{part}.lora_A.weight" for part in parts], len(parts)
        edges = list(accumulate(projection.sizes[:-1]))
        yield f"{name}.lora_b", [f"{part}.lora_B.weight" for part in parts], edges


def save_adapter(model: Model, state: dict[str, Tensor], record: Record, folder: Path) -> None:
    """Write the network's trained tensors `state` as PEFT would."""
    from peft import LoraConfig

    tensors = {
        key: part.to(torch.bfloat16, copy=True)
        for ours, keys, cuts in _adapter_keys(model)
        for key, part in zip(keys, state[ours].tensor_split(cuts), strict=True)
    }
    tokens = list(range(model.vocabulary.text_size, model.vocabulary.size))
    layers = ["embed_tokens"] if model.network.head is None else ["embed_tokens", "lm_head"]
    config = LoraConfig(
        base_model_name_or_path=record.base,
        revision=record.revision,
        r=record.settings.rank,
        lora_alpha=LORA_SCALE * record.settings.rank,
        target_modules=lora_targets(model.base),
        trainable_token_indices=dict.fromkeys(layers, tokens),
        inference_mode=True,
    )
    write_json(folder / ADAPTER.with_name("adapter_config.json"), config.to_dict())
    with atomic(folder / ADAPTER) as draft:
        # Through bytes, because `save_file` makes a file that only its owner can read.
        draft.write_bytes(save(tensors, {"format": "pt", "tokenizer": str(record.tokenizer)}))


def lora_targets(base: Base) -> str:
    """The pattern by which PEFT finds the text model's linear layers."""
    return rf"model\.{base.family.text_model}\.layers\..*_proj"


def save_whole(model: Model, state: dict[str, Tensor], folder: Path) -> str:
    """Write a transformers model with the text weights `state`, and return its fingerprint."""
    whole: Any = model.base.load()
    with quietly():
        whole.resize_token_embeddings(model.vocabulary.size, mean_resizing=False)
    text = _prefix(model)
    embedding = torch.cat([state["embedding"], state["code_embedding"]])
    head = torch.cat([state["head"], state["code_head"]]) if "head" in state else embedding
    weights = {f"{text}.embed_tokens.weight": embedding, "lm_head.weight": head}
    weights |= {f"{text}.{k}.weight": v for k, v in state.items() if k.endswith("norm")}
    for name, projection in model.network.projections():
        layer = f"{text}.{name.rpartition('.')[0]}"
        for kind in ("weight", "bias") if projection.bias is not None else ("weight",):
            parts = zip(
                projection.names, state[f"{name}.{kind}"].split(projection.sizes), strict=True
            )
            weights |= {f"{layer}.{part}.{kind}": value for part, value in parts}
    for name, value in weights.items():
        whole.get_parameter(name).data.copy_(value)

    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch, quietly():
        whole.save_pretrained(scratch)
        model.base.tokenizer.save(str(Path(scratch, "tokenizer.json")))
        write_json(Path(scratch, "preprocessor_config.json"), model.base.pixel_statistics)
        if model.base.folder:  # so that transformers finds the processor and the chat template
            for file in model.base.folder.glob("*.j*"):
                if file.name.startswith(("preprocessor", "processor", "tokenizer_", "chat_")):
                    shutil.copyfile(file, Path(scratch, file.name))
        for file in sorted(Path(scratch).iterdir()):
            with atomic(folder / "model" / file.name) as draft:
                file.replace(draft)
    return find_base(str(folder / "model")).fingerprint
