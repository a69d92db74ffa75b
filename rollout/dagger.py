"""DAgger: the decoder plays, the teacher says what it should have done, and it learns again."""

import difflib
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import sole_writer
from omnijarvis.configs.progress import say, track
from omnijarvis.configs.settings import Settings
from omnijarvis.data_pipeline.collect import Moment, Move, lesson
from omnijarvis.data_pipeline.frames import fit
from omnijarvis.data_pipeline.mixture import Mixture
from omnijarvis.data_pipeline.parallel import cores, in_parallel
from omnijarvis.data_pipeline.store import open_dataset
from omnijarvis.data_pipeline.writer import DatasetWriter
from omnijarvis.launch.devices import pick_device
from omnijarvis.launch.loop import train
from omnijarvis.rollout.motor import Body, Motor
from omnijarvis.tokenizer.encoder import Code
from omnijarvis.tokenizer.model import Tokenizer
from omnijarvis.tokenizer.refine import DecoderJob
from omnijarvis.worlds.registry import load_world
from omnijarvis.worlds.teacher import Goal
from omnijarvis.worlds.world import WorldCrashError

STAGE = "dagger"
FIRST_SEED, SEEDS_A_ROUND = 500_000_000, 1_000_000  # apart from the teacher's and evaluation's


def dagger(
    settings: Settings, data: Sequence[Path], out: Path, device: str | None = None
) -> list[Path]:
    """Run the rounds that are left, on the tokenizer in `out`. Returns the student's datasets."""
    where, source, played = pick_device(device), out / "tokenizer", list[Path]()
    if not Tokenizer.load(source, where).repertoire:
        raise UserError("DAgger needs a teacher's goals: use chunk.end_early=true and `collect`.")
    for number in range(0 if settings.dagger.rehearse else 1, settings.dagger.rounds + 1):
        say(f"DAgger round {number} of {settings.dagger.rounds}")
        tokenizer = Tokenizer.load(source, where)
        folder = out / STAGE / f"round-{number}"
        if number:
            played.append(folder / f"data-{tokenizer.decoder_fingerprint}")
            DatasetWriter(played[-1], tokenizer.spec)
            _play_round(settings, number, source, played[-1], device)
        mixture = Mixture([*data, *played], replace(settings.data, weights=()))
        job = partial(DecoderJob, tokenizer, mixture, settings, settings.dagger.train.seed + number)
        source = folder / "decoder"
        train(job, settings.dagger.train, source, resume=True, device=device)
    Tokenizer.load(source, where).save(out / STAGE)
    return played


def _play_round(
    settings: Settings, number: int, source: Path, out: Path, device: str | None
) -> None:
    with sole_writer(out):
        first, have = FIRST_SEED + number * SEEDS_A_ROUND, open_dataset(out)
        seeds = sorted({*range(first, first + settings.dagger.episodes)} - {e.seed for e in have})
        shares = [seeds[i :: cores()] for i in range(min(cores(), len(seeds)))]
        list(in_parallel(partial(_play, settings, source, out, device), shares))


@dataclass
class _Pupil:
    env: Any
    steps: Generator[Moment, Move, None]
    moment: Moment
    body: Body
    code: Code | None = None


def _play(
    settings: Settings, source: Path, out: Path, device: str | None, seeds: list[int]
) -> None:
    world = load_world(str(settings.world))
    tokenizer = Tokenizer.load(source, pick_device(device))
    writer, motor = DatasetWriter(out, world.spec), Motor(tokenizer, guidance=0)
    waiting = track(seeds, "student")

    def enrol(env: Any) -> list[_Pupil]:
        if (seed := next(waiting, None)) is None:
            env.close()
            return []
        steps = lesson(world, env, writer, seed, settings.collect.max_steps, commanded=True)
        return [_Pupil(env, steps, next(steps), Body(tokenizer, seed))]

    places = range(min(len(seeds), max(world.max_parallel // cores(), 1)))
    pupils = [pupil for _ in places for pupil in enrol(world.need("make")())]
    while pupils:
        for pupil in pupils:
            frame, info = fit(pupil.moment.frame, world.spec.frame_size), pupil.moment.info
            pupil.body.see(frame, info["inventory"], info["events"])
        # As in play, the decoder sees how a chunk ended before it gets the next code.
        window = tokenizer.chunk.window
        if ending := [p.body for p in pupils if p.moment.goal and 0 < p.body.age < window]:
            motor.step(ending)
        for pupil in pupils:
            if pupil.moment.goal:
                pupil.code = _code_for(pupil.moment.goal, tokenizer)
                pupil.body.command(pupil.code)
        going = []
        for pupil, (classes, _) in zip(pupils, motor.step([p.body for p in pupils]), strict=True):
            code = pupil.code if pupil.moment.goal else None
            try:
                pupil.moment = pupil.steps.send(
                    Move(motor.take(pupil.body, classes), "agent", code)
                )
                going.append(pupil)
            except (StopIteration, WorldCrashError):
                going += enrol(pupil.env)
        pupils = going


def _code_for(goal: Goal, tokenizer: Tokenizer) -> Code:
    """The goal's usual code. One too rare to have its own takes that of the likest label."""
    codes = tokenizer.repertoire
    return codes.get(goal.label) or codes[difflib.get_close_matches(goal.label, codes, 1, 0)[0]]
