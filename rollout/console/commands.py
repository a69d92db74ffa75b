"""What a line means. The live console and scripts both read theirs with this."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from omnijarvis.configs.errors import UserError
from omnijarvis.rollout.mind import checked
from omnijarvis.rollout.motor import Body
from omnijarvis.rollout.session import Session
from omnijarvis.worlds.world import FIRST_EVALUATION_SEED


@dataclass(frozen=True)
class Command:
    run: Callable[["Console", str], None]
    argument: str  # in brackets if it may be left out
    help: str


COMMANDS: dict[str, Command] = {}
Run = Callable[["Console", str], None]


def _command(argument: str, help: str) -> Callable[[Run], Run]:
    def register(run: Run) -> Run:
        COMMANDS[f"/{run.__name__}"] = Command(run, argument, help)
        return run

    return register


class Console:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.paused = self.finished = False
        self.owed = 0  # steps that /step or a key has asked for

    def obey(self, line: str) -> None:
        line = line.strip()
        if line.startswith("/"):
            name, argument = [*line.split(maxsplit=1), ""][:2]
            self._dispatch(name.lower(), argument)
        elif line:
            if self.session.over and checked(line):
                self.reset(str(self.session.seed + 1))
            self.session.instruct(line)

    def attempt(self, work: Callable[[], None]) -> None:
        """A mistake is reported, and the run goes on."""
        try:
            work()
        except (UserError, OSError) as error:
            self.owed = 0
            self.session.tell("error", str(error))

    def step_owed(self) -> None:
        """Nothing hurries a step that was asked for, so it waits for its decision."""
        self.owed -= 1
        self.session.step()
        if self.session.over:
            self.owed = 0

    def press(self, key: str) -> None:
        """While paused, each key is one step, so that a person can play without haste."""
        keys, actions = self.session.keys, self.session.world.keys
        # A held key repeats faster than the world ticks, and must not run on once released.
        if keys is not None and key in actions and len(keys) < 2 and not self.session.over:
            keys.append(actions[key])
            self.owed += self.paused

    def legend(self) -> str:
        actions = self.session.world.spec.actions
        keys = self.session.world.keys.items()
        return ", ".join(f"{key}: {actions.describe(actions.flatten(a))}" for key, a in keys)

    def _dispatch(self, name: str, argument: str) -> None:
        if not (command := COMMANDS.get(name)):
            near = get_close_matches(name[:40], COMMANDS, 1)
            hint = f"Did you mean {near[0]}?" if near else "/help lists them."
            raise UserError(f"There is no command {name[:40]}. {hint}")
        if bool(argument) != bool(command.argument) and not command.argument.startswith("["):
            raise UserError(f"Write it as: {name} {command.argument}")
        command.run(self, argument)

    def _note(self, text: str) -> None:
        self.session.tell("note", text)

    @_command("", "stop the world")
    def pause(self, _: str) -> None:
        self.paused, self.owed = True, 0
        self._note("Paused.")

    @_command("", "let it run, with the agent in control")
    def resume(self, _: str) -> None:
        if self.session.keys is not None:
            self.manual("")
        self.paused, self.owed = False, 0
        self._note("Resumed.")

    @_command("[N]", "pause, and move the world N steps")
    def step(self, count: str) -> None:
        steps = _number(count or "1", "a number of steps", least=1)
        if self.session.over:
            raise UserError(f"The episode has ended: {self.session.over}. Use /reset.")
        self.paused, self.owed = True, self.owed + steps

    @_command("[SEED]", "begin again with no task, in this world or another")
    def reset(self, seed: str) -> None:
        self.session.reset(_number(seed, "a seed") if seed else self.session.seed)
        self.owed = 0
        self._note(f"A new episode, on seed {self.session.seed}.")

    @_command("QUESTION", "about the game or the moment: what do you hold? why?")
    def ask(self, question: str) -> None:
        self.session.ask(question)

    @_command("TEXT", "replace the thought, and see which tokens follow")
    def think(self, thought: str) -> None:
        self.session.think(thought)

    @_command("[A B C D E]", "drive the decoder with this code; with none, stop")
    def tokens(self, digits: str) -> None:
        code = tuple(_number(word, "a token") for word in digits.replace(",", " ").split())
        if code:
            Body(self.session.brain.motor.tokenizer, None).command(code)  # for its refusal
        self.session.follow([code] if code else [], "tokens")

    @_command("FILE", "do what a video shows, until the next instruction")
    def imitate(self, file: str) -> None:
        self.session.imitate(_path(file))

    @_command("[KEY...]", "take the keys, or hand them back; KEYs are played in turn")
    def manual(self, keys: str) -> None:
        session, names = self.session, keys.lower().split()
        if unknown := [name for name in names if name not in session.world.need("keys")]:
            raise UserError(f"There is no key {unknown[0][:40]!r}. Use {self.legend()}.")
        if session.keys is None:
            session.take_keys()
            self._note(f"You have the keys. {self.legend()}")
        elif not names:
            session.hand_back()
            self._note("The agent has the keys.")
        if session.keys is not None:
            session.keys.extend(session.world.keys[name] for name in names)

    @_command("[DIR]", "add what is played to a dataset; with no DIR, stop")
    def record(self, folder: str) -> None:
        takes = self.session.takes
        if not folder:
            if not takes.dataset:
                raise UserError("Nothing is being recorded. Write it as: /record DIR")
            takes.stop_recording()
            return
        takes.start_recording(_path(folder))
        self._note(f"Recording into {_path(folder)}.")
        if self.session.seed >= FIRST_EVALUATION_SEED:
            self._note("This seed is one of evaluation's. For training data, first /reset 0.")

    @_command("[FILE]", "film into an .mp4 or .gif; with no FILE, stop")
    def video(self, file: str) -> None:
        if file:
            self.session.takes.start_video(_path(file))
            self._note(f"Filming into {_path(file)}.")
        elif self.session.takes.video:
            self.session.stop_video()
        else:
            raise UserError("Nothing is being filmed. Write it as: /video FILE")

    @_command("", "show this list")
    def help(self, _: str) -> None:
        lines = [f"{f'{name} {c.argument}':<21}{c.help}" for name, c in COMMANDS.items()]
        self._note("\n".join(["Type an instruction, a reply to the agent, or:", *lines]))

    @_command("", "leave; recordings and videos are kept")
    def quit(self, _: str) -> None:
        self.finished = True


def _number(text: str, what: str, least: int = 0) -> int:
    if not text.isdecimal() or len(text) > 18 or int(text) < least:
        raise UserError(f"{text[:40]!r} is not {what}. Give a whole number from {least}.")
    return int(text)


def _path(text: str) -> Path:
    """The rest of the line, so spaces need no quotes; but terminals add them to a dropped file."""
    quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    if "\0" in text:
        raise UserError("A file's name cannot hold a null character. Check the script's encoding.")
    return Path(os.path.expanduser(text[1:-1] if quoted else text))  # noqa: PTH111 (it never raises)
