"""One agent in one world, for a person to watch and steer. `play` and both consoles run this."""

import signal
from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

import torch

from omnijarvis.configs.errors import UserError
from omnijarvis.data_pipeline.clips import check_clip, read_clip
from omnijarvis.data_pipeline.drawing import Caption, tally
from omnijarvis.rollout.brain import LONGEST_QUESTION, Brain
from omnijarvis.rollout.imitation import frame_codes
from omnijarvis.rollout.mind import checked
from omnijarvis.rollout.realtime import Pilot, use_threads
from omnijarvis.rollout.takes import Takes
from omnijarvis.vla.pieces import Code
from omnijarvis.worlds.tasks import Progress
from omnijarvis.worlds.wording import Wording
from omnijarvis.worlds.world import World, WorldCrashError

Tell = Callable[[str, str], None]  # given a kind (decision, question, answer, note, error) and text
NO_TASK = "explore"  # what the annotator calls play that has no aim


class Session:
    """Call it from one thread at a time. In real time, slow work is done in others."""

    def __init__(self, brain: Brain, world: World, tell: Tell, realtime: bool = False) -> None:
        self.brain, self.world, self.listener = brain, world, tell
        self.wording, self.takes = Wording(world), Takes(world.spec, self.tell)
        self.keys: deque[Any] | None = None  # a person's actions, while one has the controls
        self.closed, self._threads = False, torch.get_num_threads()
        self._errands: list[tuple[Future[Any], Callable[[Any], None]]] = []
        self._pilot: Pilot | None = None
        self._stack = ExitStack()
        self._signals = self._stack.enter_context(ExitStack())
        self._env = self._stack.enter_context(world.need("make")())
        self._thinker = self._pool() if realtime else None
        self._runner = self._pool() if realtime else None
        self._stack.callback(self.stop_video)
        self._stack.callback(self.takes.stop_recording)

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.closed = True
        if self._pilot:
            self._pilot.drop()
        torch.set_num_threads(self._threads)
        self._stack.close()

    def end_on_signals(self) -> None:
        """Take a kill or a dropped connection as Ctrl-C, which keeps what was played."""

        def interrupt(*_: object) -> None:
            if not self.closed:  # a second one must not break off the saving
                self.closed = True
                raise KeyboardInterrupt

        for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
            if signal.getsignal(number) == signal.SIG_DFL:  # not under nohup
                signal.signal(number, interrupt)
                self._signals.callback(signal.signal, number, signal.SIG_DFL)

    def tell(self, kind: str, text: str) -> None:
        self.listener(kind, text)

    @property
    def pilot(self) -> Pilot:
        assert self._pilot, "reset comes first"
        return self._pilot

    def reset(self, seed: int, start: Mapping[str, int] | None = None) -> None:
        """A new episode, with no task."""
        self.takes.end_episode()
        self.over: str | None = "the game did not start"  # why the episode has ended
        try:
            options = {"inventory": dict(start)} if start else None
            frame, info = self._env.reset(seed=seed, options=options)
        except WorldCrashError as error:
            raise UserError(f"The game crashed while starting: {error}") from None
        if self._pilot:
            self._pilot.drop()
            self.brain.forget(self._pilot.mind)
        self.seed, self.steps, self.waited, self.over = seed, 0, 0, None
        self.frame, self.inventory = frame.copy(), dict(info["inventory"])
        self.events: Counter[str] = Counter()
        self.latest: deque[tuple[int, str]] = deque(maxlen=4)  # events, with their steps
        self.decisions: deque[dict[str, Any]] = deque(maxlen=10_000)
        self.task: str | None = None
        self.progress: Progress | None = None  # for the person; the agent never sees it
        self.source: str | None = None  # of the codes: agent, tokens or clip
        self._order = object()  # stands for the latest thing that was asked for
        self.mind = self.brain.mind(NO_TASK, seed)
        self.mind.see(self.frame, self.inventory, {})
        self._pilot = Pilot(self.brain, self.mind, self._thinker, self._decided)

    def warm_up(self) -> None:
        """Call it from the thread that will step in real time, before the clock starts."""
        if self._thinker:  # a step that needed every core would have to wait for the LM
            use_threads(max(self._threads // 2, 1))
        self.brain.motor.step([self.brain.mind(NO_TASK).body])

    def instruct(self, text: str, codes: Sequence[Code] = ()) -> None:
        """A new task, or the reply to a question. With `codes` it is judged, but they play."""
        self.mind.instruct(text)
        self.task, self.progress = self.mind.task, self._judge(text)
        self.follow(codes, "clip")

    def follow(self, codes: Sequence[Code], source: str) -> None:
        """Play these codes over and over. With none, the LM chooses again."""
        self._give_control(codes, source if codes else "agent" if self.task else None)
        if self.source:
            self.pilot.decide()

    def think(self, thought: str) -> None:
        thought = checked(thought, "thought")
        self._give_control((), "agent")
        self.pilot.decide(thought)

    def take_keys(self) -> None:
        self.world.need("keys")
        self.pilot.drop()
        self.keys = deque()

    def hand_back(self) -> None:
        self.keys, self.mind.due = None, True

    def ask(self, question: str) -> None:
        questions = [checked(question, "question", LONGEST_QUESTION)]
        work = partial(self.brain.answer, questions, scene=self.mind.scene())
        self._errand(work, lambda answers: self.tell("answer", answers[0]))

    def imitate(self, path: Path) -> None:
        def play(codes: list[Code]) -> None:
            if self._order is order:  # nothing else was asked for while the clip was read
                self.tell("note", f"Imitating {path.name}, which gave {len(codes)} codes.")
                self.follow(codes, "clip")

        check_clip(path)
        order = self._order = object()
        frames = takewhile(lambda _: not self.closed, read_clip(path, self.world.spec))
        self._errand(partial(frame_codes, frames, self.brain.motor.tokenizer), play)

    def stop_video(self) -> None:
        """End it on what the last action led to."""
        try:
            if self._pilot:
                self.takes.film(self.frame, self.caption())
        finally:
            self.takes.stop_video()

    def collect(self) -> None:
        """Take in whatever other threads have finished."""
        for errand in [errand for errand in self._errands if errand[0].done()]:
            self._errands.remove(errand)
            errand[1](errand[0].result())
        self.pilot.collect()

    def step(self, patience: float | None = None) -> None:
        """Move the world once. A decision is waited for, but no more than `patience` seconds."""
        action, controller = self._choose(patience)
        if action is None:
            action = self.world.spec.actions.noop()
        try:
            frame, _, terminated, truncated, info = self._env.step(action)
        except WorldCrashError as error:
            self.over = "the game crashed"
            raise UserError(f"The game crashed: {error}") from None
        frame, inventory = frame.copy(), dict(info["inventory"])  # games reuse their buffers
        events = {name: count for name, count in info["events"].items() if count}
        decision, before = self.mind.decision, self.frame
        fresh = controller == self.source and self.mind.body.age == 1
        caption = self.caption(self.world.spec.actions.flatten(action))
        columns = {
            "inventory": self.inventory,
            "events": events,
            "instruction": self.task or "",
            "controller": controller,
            "code": decision.tokens if decision and fresh else None,
        }
        self.frame, self.inventory, self.steps = frame, inventory, self.steps + 1
        self.waited += controller == "waiting"
        self.mind.see(frame, self.inventory, events)
        self.events.update(events)
        if events:
            self.latest.append((self.steps, tally(events)))
        if self.progress and not self.progress.done:
            self.progress.update(events, self.inventory)
            if self.progress.done:
                self.tell("note", f"Done at step {self.steps}: {self.task}")
        if terminated or truncated:
            self.over = "the game is over" if terminated else "the world's time is up"
            self.pilot.drop()
            self.tell("note", f"The episode ended at step {self.steps}: {self.over}.")
        self.takes.record(self.seed, before, action, (frame, inventory), **columns)
        self.takes.film(before, caption)

    def caption(self, action: Any = None) -> Caption:
        decision = self.mind.decision if self.keys is None else None
        thought = (decision.question or decision.thought) if decision else ""
        by_hand = {"tokens": "(playing given tokens)", "clip": "(imitating a clip)"}
        status = "" if action is None else self.world.spec.actions.describe(action)
        if self.progress and self.progress.done:
            status = "✓ done"
        return Caption(
            self.task or "",
            by_hand.get(self.source or "", thought) if self.keys is None else "(played by hand)",
            (decision and decision.tokens) or (),
            tally(self.events),
            f"step {self.steps} · {status}" if status else f"step {self.steps}",
        )

    def summary(self) -> dict[str, Any]:
        return {
            "world": self.world.spec.name,
            "seed": self.seed,
            "instruction": self.task,
            "success": self.progress.success if self.progress else None,
            "steps": self.steps,
            "question": self.mind.question,
            "events": {name: int(count) for name, count in self.events.items()},
            "inventory": {item: int(n) for item, n in self.inventory.items() if n},
            "decisions": list(self.decisions),
        }

    def _give_control(self, codes: Sequence[Code], source: str | None) -> None:
        self.pilot.drop()
        self.mind.follow(codes)
        self.keys, self.source, self._order = None, source, object()

    def _choose(self, patience: float | None) -> tuple[Any, str]:
        """An action, or None for the no-op, and who chose it."""
        if self.keys is not None:
            self.mind.memory.acted()
            return self.keys.popleft() if self.keys else None, "human"
        if not self.source or self.mind.question:
            return None, "nobody"
        action = self.pilot.act(patience)
        return action, "waiting" if action is None else self.source

    def _decided(self) -> None:
        decision = self.mind.decision
        assert decision
        if decision.tokens is None:
            self.tell("question", str(decision.question))
            return
        thought, tokens = decision.thought, list(decision.tokens)
        self.decisions.append({"step": self.steps, "thought": thought, "tokens": tokens})
        self.tell("decision", f"step {self.steps:<4} [{' '.join(map(str, tokens))}]  {thought}")

    def _judge(self, instruction: str) -> Progress | None:
        if not (task := self.wording.understand(instruction)):
            return None
        # "Drink" with no thirst would be done before anything was.
        objectives = tuple(
            replace(o, count=1, until=None)
            if o.until and self.inventory.get(o.until[0], 0) >= o.until[1]
            else o
            for o in task.objectives
        )
        return Progress(replace(task, objectives=objectives))

    def _errand(self, work: Callable[[], Any], then: Callable[[Any], None]) -> None:
        if self._runner:
            self._errands.append((self._runner.submit(work), then))
        else:
            then(work())

    def _pool(self) -> ThreadPoolExecutor:
        pool = ThreadPoolExecutor(1, initializer=use_threads, initargs=(self._threads,))
        self._stack.callback(pool.shutdown, cancel_futures=True)
        return pool
