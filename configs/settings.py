"""All the settings of a run, from a preset and `key=value` overrides."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import TypeAdapter, ValidationError

from omnijarvis.configs.data import CollectSettings, DataSettings, SequenceSettings
from omnijarvis.configs.errors import UserError
from omnijarvis.configs.lm import LmSettings
from omnijarvis.configs.models import ChunkSettings, DecoderSettings, EncoderSettings, LossSettings
from omnijarvis.configs.train import TrainSettings

T = TypeVar("T")

PRESETS = Path(__file__).parent / "presets"


@dataclass(frozen=True)
class DaggerSettings:
    rounds: int = 0
    rehearse: bool = False  # begin with a round 0, on the teacher's play alone
    episodes: int = 200  # played in each round
    own_codes: float = 0.2  # share of the teacher's chunks that keep their own code
    train: TrainSettings = TrainSettings()  # of each round


@dataclass(frozen=True)
class EvalSettings:
    suites: tuple[str, ...] = ()
    episodes: int = 10


@dataclass(frozen=True)
class Settings:
    world: str | None = None
    collect: CollectSettings = CollectSettings()
    data: DataSettings = DataSettings()
    chunk: ChunkSettings = ChunkSettings()
    encoder: EncoderSettings = EncoderSettings()
    decoder: DecoderSettings = DecoderSettings()
    loss: LossSettings = LossSettings()
    tokenizer: TrainSettings = TrainSettings()
    dagger: DaggerSettings = DaggerSettings()
    lm: LmSettings = LmSettings()
    sequence: SequenceSettings = SequenceSettings()
    vla: TrainSettings = TrainSettings()
    eval: EvalSettings = EvalSettings()

    def sections(self, *names: str) -> dict[str, Any]:
        """Some of the settings as JSON, to record what a result was made with."""
        return {name: asdict(getattr(self, name)) for name in names}


def load_settings(
    preset: str, overrides: Sequence[str] = (), stages: Sequence[str] = ("tokenizer", "vla")
) -> Settings:
    """`preset` is a name or a YAML file. `train.KEY=VALUE` sets that key in each of `stages`."""
    dotted = []
    for override in overrides:
        key, equals, _ = override.partition("=")
        if not equals:
            raise UserError(f"{override!r} is not a setting. Write it as key=value.")
        if key.startswith("train."):
            dotted += [stage + override.removeprefix("train") for stage in stages]
        else:
            dotted.append(override)
    try:
        merged = OmegaConf.merge(*_layers(preset), OmegaConf.from_dotlist(dotted))
    except (OmegaConfBaseException, yaml.YAMLError, UnicodeError, TypeError) as error:
        raise UserError(f"The settings cannot be read: {' '.join(str(error).split())}") from None
    return typed(Settings, OmegaConf.to_container(merged), "the settings")


def settings_for(game: str, preset: str | None) -> Settings:
    """The preset's settings; by default those of the preset named after the game, if any."""
    if preset or game in preset_names():
        return load_settings(preset or game)
    return Settings()


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def typed(kind: type[T], values: Any, where: str) -> T:
    """Lay `values` over the defaults of a settings class, checking every name and type."""
    return _overlay(kind(), values, "", where)


def _overlay(default: Any, values: Any, prefix: str, where: str) -> Any:
    if not isinstance(values, Mapping):
        raise UserError(f"{prefix[:-1]} in {where} is a group. Set a key in it: {prefix}KEY=VALUE.")
    types: dict[str, Any] = {field.name: field.type for field in fields(default)}
    changes = {}
    for key, value in values.items():
        if key not in types:
            near = difflib.get_close_matches(str(key), types, 1)
            hint = f"Did you mean {prefix}{near[0]}?" if near else f"Known: {', '.join(types)}."
            raise UserError(f"Unknown setting {prefix}{key} in {where}. {hint}")
        if is_dataclass(types[key]):
            changes[key] = _overlay(getattr(default, key), value, f"{prefix}{key}.", where)
            continue
        try:
            changes[key] = TypeAdapter(types[key]).validate_python(value)
        except ValidationError as error:
            problem = error.errors()[0]["msg"]
            raise UserError(f"{prefix}{key} cannot be {value!r}. {problem}.") from None
    return replace(default, **changes)


def _layers(preset: str, depth: int = 0) -> Iterator[Any]:
    """A preset's settings, after those of the preset that it `extends`."""
    names = preset_names()
    path = PRESETS / f"{preset}.yaml" if preset in names else Path(preset)
    if not path.is_file():
        raise UserError(
            f"Unknown preset {preset!r}. Give a YAML file or one of: {', '.join(names)}."
        )
    values = yaml.safe_load(path.read_bytes()) or {}
    if not isinstance(values, dict) or depth > 16:
        raise UserError(f"{path} must hold `key: value` settings, and not extend itself.")
    if parent := values.pop("extends", None):
        yield from _layers(parent if parent in names else str(path.parent / parent), depth + 1)
    yield OmegaConf.create(values)
