"""The live console: one thread reads the keys and draws, while another runs the world."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import ColorDepth

from omnijarvis.rollout.console.commands import COMMANDS, Console
from omnijarvis.rollout.console.screen import Screen
from omnijarvis.rollout.realtime import Clock

REFRESH = 0.05  # seconds between looks at what the other threads have done


class Live:
    def __init__(self, console: Console, clock: Clock) -> None:
        self.console, self.session, self.clock = console, console.session, clock
        self.screen = Screen(console, clock)
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        tasks = [task.instruction for suite in self.session.world.suites.values() for task in suite]
        buffer = Buffer(completer=Hints(tasks), multiline=False, accept_handler=self._typed)
        self.app: Application[None] = Application(
            self.screen.layout(buffer),
            key_bindings=self._bindings(),
            color_depth=ColorDepth.TRUE_COLOR if self.screen.true_colour else None,
            full_screen=True,
            min_redraw_interval=REFRESH,
            before_render=self.screen.before_render,
            after_render=self.screen.paint,
        )
        self.app.ttimeoutlen = 0.1  # Esc is a key of its own here
        self.app.key_processor.before_key_press += lambda _: setattr(self.screen, "page", None)

    def run(self) -> None:
        """Until the user quits, a signal comes or the terminal is gone."""
        outside, self.session.listener = self.session.listener, self._tell
        with ThreadPoolExecutor(1) as thread:
            started = []
            try:
                with suppress(EOFError):
                    self.app.run(lambda: started.append(thread.submit(self._play)))
            finally:
                self.session.closed, self.session.listener = True, outside
        for game in started:
            game.result()

    def _play(self) -> None:
        try:
            self.session.warm_up()
            self.clock.restart()
            while not (self.console.finished or self.session.closed):
                self.console.attempt(self._turn)
        finally:
            if loop := self.app.loop:
                with suppress(RuntimeError):  # it has just closed by itself
                    loop.call_soon_threadsafe(self._exit)

    def _tell(self, kind: str, text: str) -> None:
        self.screen.tell(kind, text)
        self.app.invalidate()

    def _exit(self) -> None:
        if self.app.is_running and not self.app.is_done:
            self.app.exit()

    def _turn(self) -> None:
        """Do what the user asked or, when its time has come, a step."""
        console, session, clock = self.console, self.session, self.clock
        still = console.paused or bool(session.over)
        before = self._look()
        try:
            wait = 0 if console.owed else REFRESH if still else min(clock.left, REFRESH)
            work = self._inbox.get(timeout=wait)
        except Empty:
            session.collect()
            if console.owed:
                console.step_owed()
            elif not still and not clock.left:
                with clock.tick() as spare:
                    session.step(spare)
        else:
            work()
            before = None
        if still:
            clock.restart()
        if before != self._look() or session.pilot.thinking:
            self.app.invalidate()

    def _look(self) -> object:
        return self.session.steps, self.session.mind.decisions

    def _typed(self, buffer: Buffer) -> bool:
        if buffer.text.strip():
            self.screen.tell("typed", f"> {buffer.text[:200]}")
            self._inbox.put(partial(self.console.obey, buffer.text))
        return False

    def _bindings(self) -> KeyBindings:
        bindings, empty = KeyBindings(), Condition(lambda: not self.app.current_buffer.text)
        manual = empty & Condition(lambda: self.session.keys is not None)

        def press(key: str, _: KeyPressEvent) -> None:
            self._inbox.put(partial(self.console.press, key))

        def hand_back() -> None:
            if self.session.keys is not None:
                self.console.manual("")

        bindings.add("<any>", filter=manual)(lambda event: press(event.data.lower(), event))
        for key in self.session.world.keys:
            with suppress(ValueError):  # a key that terminals do not have
                bindings.add(key, filter=manual)(partial(press, key))
        for key in ("enter", "escape"):
            bindings.add(key, filter=manual, eager=True)(lambda _: self._inbox.put(hand_back))
        bindings.add("/", filter=manual)(lambda event: event.current_buffer.insert_text("/"))
        bindings.add("c-d", filter=empty)(lambda _: self._exit())
        bindings.add("c-c")(lambda _: self._exit())
        bindings.add("<sigint>")(lambda _: self._exit())
        return bindings


class Hints(Completer):
    """Commands, the paths that they take, and the world's own tasks."""

    def __init__(self, tasks: list[str]) -> None:
        self.lines = list(dict.fromkeys([*tasks, *COMMANDS]))

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        text = document.text_before_cursor
        name, space, rest = text.partition(" ")
        if space and name in COMMANDS and COMMANDS[name].argument.strip("[]") in ("FILE", "DIR"):
            yield from PathCompleter(expanduser=True).get_completions(Document(rest), event)
        else:
            matches = (line for line in self.lines if line.startswith(text.lower()))
            yield from (Completion(line, -len(text)) for line in matches)
