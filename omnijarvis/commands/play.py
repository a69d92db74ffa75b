"""`omnijarvis play`"""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from omnijarvis.commands._shared import (
    AgentOption,
    DeviceOption,
    GuidanceOption,
    JsonOption,
    WorldOption,
    printable,
    report,
)
from omnijarvis.configs.errors import UserError


def command(
    instruction: Annotated[
        list[str] | None, typer.Argument(help="What to do. With none, the console opens.")
    ] = None,
    agent: AgentOption = "crafter",
    world: WorldOption = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="By default, the first of evaluation's.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="The most to play: the task's own limit, or 1000.")
    ] = None,
    video: Annotated[Path | None, typer.Option(help="Write an .mp4 or a .gif.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the video.")] = False,
    imitate: Annotated[Path | None, typer.Option(help="Do what this video shows.")] = None,
    realtime: Annotated[
        bool, typer.Option("--realtime", help="The world does not wait for the agent to think.")
    ] = False,
    tick_rate: Annotated[
        float | None, typer.Option(help="Steps a second in real time. By default, the world's.")
    ] = None,
    guidance: GuidanceOption = None,
    device: DeviceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Have an agent carry out an instruction, or steer it from the console."""
    from omnijarvis.data_pipeline.clips import check_clip
    from omnijarvis.data_pipeline.film import Film, check_video
    from omnijarvis.rollout.folders import find_agent
    from omnijarvis.rollout.players import is_baseline, load_player, world_for
    from omnijarvis.worlds.registry import load_world
    from omnijarvis.worlds.world import FIRST_EVALUATION_SEED

    console = not instruction and not imitate
    live = console and sys.stdin.isatty() and sys.stdout.isatty() and not as_json
    if console and steps:
        raise UserError("--steps needs an instruction. In the console, use /step N.")
    if console and realtime and not live:
        raise UserError("A script moves the world only on /step. Leave out --realtime.")
    if tick_rate is not None and not ((realtime or live) and 0.1 <= tick_rate <= 1000):
        raise UserError("--tick-rate must be from 0.1 to 1000, with --realtime or in the console.")
    if video:
        check_video(video, overwrite)
    if imitate:
        check_clip(imitate)
    if world:
        load_world(world).need("make")
    seed = FIRST_EVALUATION_SEED if seed is None else seed
    if is_baseline(agent) and (not instruction or imitate or realtime):
        raise UserError("A baseline needs an instruction, and takes no --imitate or --realtime.")
    folder = None if is_baseline(agent) else find_agent(agent)

    from omnijarvis.rollout.mind import checked
    from omnijarvis.rollout.play import play, play_baseline

    text = checked(" ".join(instruction)) if instruction else None
    if folder is None:
        player, loaded = load_player(agent, world, device)
        film = Film(video, loaded.spec.tick_rate, overwrite) if video else None
        result = play_baseline(player, loaded, str(text), seed, steps, film)
        return report(result | {"video": video and str(video)}, as_json, _show)

    from omnijarvis.rollout.brain import Brain
    from omnijarvis.rollout.imitation import clip_codes
    from omnijarvis.rollout.realtime import Clock
    from omnijarvis.rollout.session import Session

    def tell(kind: str, message: str) -> None:
        label = {"question": "The agent asks: ", "answer": "Answer: ", "error": "error: "}
        line = printable(label.get(kind, "") + message).rstrip()
        print(line, file=sys.stderr if as_json else sys.stdout, flush=True)

    brain = Brain(folder, device, guidance)
    tokenizer, loaded = brain.motor.tokenizer, world_for(brain.spec, world)
    codes = clip_codes(imitate, tokenizer) if imitate else []
    clock = Clock(tick_rate or loaded.spec.tick_rate) if realtime or live else None
    with Session(brain, loaded, tell, realtime=clock is not None) as session:
        session.end_on_signals()
        if video:
            session.takes.start_video(video, overwrite)
        if console:
            from omnijarvis.rollout.console.run import run_console

            result = run_console(session, seed, clock)
        else:
            result = play(session, text, seed, steps, codes, clock)
    result["video"] = str(video) if video else None
    report(result, as_json, (lambda _: None) if console else _show)


def _show(result: dict[str, Any]) -> None:
    from omnijarvis.data_pipeline.drawing import tally

    if result["question"]:
        print("Stopped. Say it another way, or reply in the console: `omnijarvis play`.")
        return
    verdict = {True: "Succeeded in", False: "Failed after", None: "Played"}[result["success"]]
    unjudged = " The world cannot judge this task." * (result["success"] is None)
    print(f"{verdict} {result['steps']} steps and {len(result['decisions'])} decisions.{unjudged}")
    print(printable(f"Events: {tally(result['events']) or 'none'}"))
    if result.get("on_time") is not None:
        print(
            f"{result['on_time']:.1%} of steps met the {1000 / result['tick_rate']:.0f} ms tick; "
            f"{result['waited']} were spent waiting for a decision."
        )
