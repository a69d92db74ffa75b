"""The one training loop."""

import math
import random
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import sole_writer
from omnijarvis.configs.progress import say
from omnijarvis.configs.train import TrainSettings
from omnijarvis.launch import batches, ranks, record, zero
from omnijarvis.launch.checkpoints import Checkpoints, diverged
from omnijarvis.launch.devices import pick_device, pick_dtype
from omnijarvis.launch.engine import Engine, accelerate_on
from omnijarvis.launch.job import Job
from omnijarvis.launch.metrics import MetricsLog, means, plot_losses, sums_of

TRACKERS = ("tensorboard", "wandb")


def train(
    make_job: Callable[[], Job],
    settings: TrainSettings,
    folder: Path,
    *,
    resume: bool = False,
    device: str | None = None,
) -> dict[str, float]:
    """Train the job, export it to `folder`, and return its final validation metrics.

    Every rank calls this. With `resume`, it goes on from the latest checkpoint if there is one.
    """
    where = pick_device(device)
    dtype = pick_dtype(where, settings.precision)
    batches.pass_size(settings)
    trackers = _trackers(settings)
    zero_config = None
    if name := zero.chosen(settings):
        zero_config = zero.complete_config(name, settings, ranks.size())
        zero.require_launcher()
    checkpoints = Checkpoints(folder, settings.keep)

    with ExitStack() as stack:
        ranks.on_first(lambda: stack.enter_context(sole_writer(folder)))
        ranks.on_first(lambda: record.claim(folder, resume))
        _seed(settings.seed)
        job = make_job()
        resolved = {
            "precision": "fp32" if dtype == torch.float32 else "bf16",
            "deepspeed": zero_config and zero_config["zero_optimization"],
        }
        given = {"inputs": job.inputs, "train": asdict(settings) | resolved, "ranks": ranks.size()}
        start = ranks.on_first(lambda: max(checkpoints.steps(), default=0))
        result = ranks.on_first(lambda: record.begin(folder, given, started=start > 0))
        if result is not None:
            return result

        accelerator = stack.enter_context(
            accelerate_on(
                where,
                zero_config,
                gradient_accumulation_steps=settings.accumulation,
                log_with=trackers or None,
                project_dir=folder,
            )
        )
        if start:
            job.model.load_state_dict(checkpoints.weights(start), strict=False)
        engine = Engine(accelerator, job, settings, dtype)
        if start:
            engine.load_moments(checkpoints.moments(start, engine.sharded))
            _tell(f"Resuming {folder} after step {start}.")
        if trackers:
            accelerator.init_trackers("omnijarvis", config=asdict(settings))
            for tracker in accelerator.trackers:
                stack.callback(tracker.finish)

        result = _take_steps(engine, job, settings, folder, checkpoints, start)
        weights = engine.weights()

        def finish() -> None:
            job.export(weights, folder, result)
            plot_losses(folder)
            record.finish(folder, result)

        ranks.on_first(finish)
        return result


def _take_steps(
    engine: Engine,
    job: Job,
    settings: TrainSettings,
    folder: Path,
    checkpoints: Checkpoints,
    start: int,
) -> dict[str, float]:
    """Go from `start` to the last step, and return the validation metrics there."""
    ranks.on_first(checkpoints.prune)
    if start == settings.steps:  # stopped between the last checkpoint and the export
        return validate(engine, job, settings)
    each, first = batches.pass_size(settings), ranks.rank() == 0
    best = min(ranks.on_first(checkpoints.losses).values(), default=math.inf)
    indices = batches.parts(start * settings.batch_size, settings.steps * settings.batch_size, each)

    with ExitStack() as stack:
        terminated = stack.enter_context(_catching_sigterm())
        loader = batches.load(job, indices, settings.workers, engine.device)
        stack.enter_context(closing(loader))
        log = stack.enter_context(closing(MetricsLog(folder, start))) if first else None
        hidden = None if first else True  # None shows the bar only on a terminal
        bar = tqdm(desc=folder.name, initial=start, total=settings.steps, disable=hidden)
        stack.enter_context(bar)

        for step in range(start + 1, settings.steps + 1):
            passes = list(islice(loader, settings.accumulation))
            _seed(settings.seed, step, ranks.rank())
            rate = schedule(step, settings)
            sums = [sums_of(outputs, each) for outputs in engine.step(passes, rate)]
            # One exchange a step, so that all ranks see the same loss and stop together.
            reports = ranks.gather((sums, terminated.is_set()))
            stopping = any(stop for _, stop in reports)
            row = {"step": step, **means(part for sums, _ in reports for part in sums)}
            row["lr"] = settings.lr * rate
            if not math.isfinite(row["loss"]):
                raise diverged("The loss", step)

            last = step == settings.steps
            result: dict[str, float] = {}
            if last or step % settings.validate_every == 0:
                result = validate(engine, job, settings)
                if not math.isfinite(result.get("loss", 0)):
                    raise diverged("The validation loss", step)
                row |= {f"val_{name}": value for name, value in result.items()}
                shown = ", ".join(f"{name} {value:.4g}" for name, value in result.items())
                _tell(f"step {step}/{settings.steps}: loss {row['loss']:.4g}; validation: {shown}")
            if log:
                log.add(row)
                engine.accelerator.log(row, step=step)
            bar.set_postfix(loss=row["loss"], refresh=False)
            bar.update()

            improved = result.get("loss", math.inf) < best
            if improved:
                best = result["loss"]
            if last or stopping or improved or step % settings.save_every == 0:
                if log:
                    log.sync()
                checkpoints.save(engine, step, result.get("loss"))
            if stopping and not last:
                raise UserError(f"Stopped by SIGTERM, and saved step {step}. Go on with --resume.")
    return result


def validate(engine: Engine, job: Job, settings: TrainSettings) -> dict[str, float]:
    """The means over all validation examples, each counted once."""
    _seed(settings.seed, 0, ranks.rank())
    sums = []
    with engine.evaluating():
        for part in batches.parts(0, job.validation_size, batches.pass_size(settings)):
            # A rank with nothing left still runs a pass, because the others need its shards.
            outputs = engine.evaluate(job.batch(part or range(1), validation=True))
            if part:
                sums.append(sums_of(outputs, len(part)))
    return means(part for sums_of_rank in ranks.gather(sums) for part in sums_of_rank)


def schedule(step: int, settings: TrainSettings) -> float:
    """The share of the peak rate at `step`, counted from 1: a linear warm-up, then a cosine."""
    warm = math.ceil(settings.warmup * settings.steps)
    if step <= warm:
        return step / warm
    return (1 + math.cos(math.pi * (step - 1 - warm) / (settings.steps - warm))) / 2


def _seed(*key: int) -> None:
    """Make every random stream a function of `key`, so that no state needs saving."""
    seed = int(np.random.SeedSequence(key).generate_state(1)[0])
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)


def _trackers(settings: TrainSettings) -> list[str]:
    names = [name.strip() for name in settings.tracker.split(",")] if settings.tracker else []
    for name in names:
        if name not in TRACKERS:
            raise UserError(f"train.tracker has {name!r}. Choose from {', '.join(TRACKERS)}.")
        if find_spec(name) is None:
            raise UserError(f"train.tracker needs {name}. Run: pip install {name}")
    return names


@contextmanager
def _catching_sigterm() -> Iterator[threading.Event]:
    received = threading.Event()
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():  # no other may set a handler
            previous = signal.signal(signal.SIGTERM, lambda *_: received.set())
            stack.callback(signal.signal, signal.SIGTERM, previous)
        yield received


def _tell(message: str) -> None:
    if ranks.rank() == 0:
        say(message)
