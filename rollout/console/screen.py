"""What the live console shows."""

import textwrap
from collections import deque
from functools import lru_cache

import rich.console
from prompt_toolkit.application import Application, get_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition, has_completions
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.layout import AnyContainer, ConditionalContainer, HSplit, Layout, VSplit, Window
from prompt_toolkit.layout.controls import BufferControl, FormattedTextControl
from prompt_toolkit.layout.processors import BeforeInput
from prompt_toolkit.widgets import CompletionsToolbar
from rich.cells import chop_cells

from omnijarvis.data_pipeline.drawing import ACCENT, BACKGROUND, FAINT, TOKEN_COLOURS
from omnijarvis.rollout.console.commands import Console
from omnijarvis.rollout.console.picture import cells_for, half_blocks
from omnijarvis.rollout.realtime import Clock
from omnijarvis.worlds.wording import spoken

BARS = 3  # rows taken by the title, the input and the hint
NARROWEST_PANEL = 36
STYLES = {"question": "ansiyellow bold", "answer": "ansicyan", "error": "ansired", "typed": "bold"}
LABEL = f"{FAINT} bold"
Line = StyleAndTextTuples


class Screen:
    def __init__(self, console: Console, clock: Clock) -> None:
        self.console, self.session, self.clock = console, console.session, clock
        self.log: deque[tuple[str, str]] = deque(maxlen=200)
        self.page: str | None = None  # a message too long for the log, shown until the next key
        self.shown_page: str | None = None
        self.true_colour = rich.console.Console().color_system == "truecolor"
        self._panel_size = (NARROWEST_PANEL, 10)  # the columns and rows left to the log
        self._painted: dict[int, str] = {}
        self._painted_for: object = None
        self._frame: object = None

    def tell(self, kind: str, text: str) -> None:
        if kind == "decision":  # the panel shows it
            return
        columns, rows = self._panel_size
        if kind != "typed" and len(_wrap(text, columns)) > rows:
            self.page = text
        self.log.append((STYLES.get(kind, ""), text))

    def layout(self, buffer: Buffer) -> Layout:
        paging = Condition(lambda: self.shown_page is not None)
        # The rule keeps prompt_toolkit from erasing the picture's rows as empty ones.
        picture = Window(width=lambda: self._picture_size()[0])
        rule = Window(width=1, char="▕", style=FAINT)
        panel = Window(FormattedTextControl(self._panel))
        entry = BufferControl(buffer, [BeforeInput("> ", f"{ACCENT} bold")])
        hint = Window(FormattedTextControl(self._hint), height=1, style=FAINT)
        rows: list[AnyContainer] = [
            Window(FormattedTextControl(self._title), height=1, style="bg:#2b3040 #e8eaf0"),
            ConditionalContainer(VSplit([picture, rule, Window(width=1), panel]), ~paging),
            ConditionalContainer(Window(FormattedTextControl(self._page)), paging),
            Window(entry, height=1),
            CompletionsToolbar(),
            ConditionalContainer(hint, ~has_completions),
        ]
        return Layout(HSplit(rows), focused_element=entry)

    def before_render(self, app: Application[None]) -> None:
        # Frozen for the whole pass, since the other thread may turn the page at any moment.
        self.shown_page = self.page
        state = (app.output.get_size(), self.shown_page)
        if state != self._painted_for or app.renderer.last_rendered_screen is None:
            if self._painted:
                app.renderer.erase(leave_alternate_screen=False)
            self._painted, self._painted_for, self._frame = {}, state, None

    def paint(self, app: Application[None]) -> None:
        """Write the picture's changed rows directly: as styled text they cost a whole tick."""
        frame, (columns, rows) = self.session.frame, self._picture_size()
        if frame is self._frame or self.shown_page or app.is_done or not (columns and rows):
            return
        lines = dict(enumerate(half_blocks(frame, columns, rows, self.true_colour), 2))
        changed = [
            f"\x1b[{y};1H{line}" for y, line in lines.items() if line != self._painted.get(y)
        ]
        self._painted, self._frame = lines, frame
        app.output.write_raw(f"\x1b7{''.join(changed)}\x1b[0m\x1b8")
        app.output.flush()

    def _picture_size(self) -> tuple[int, int]:
        rows, columns = get_app().output.get_size()
        room = max(columns - NARROWEST_PANEL - 2, columns // 3)
        return cells_for(self.session.frame.shape, room, max(rows - BARS, 0))

    def _title(self) -> Line:
        session, clock = self.session, self.clock
        still = "ended" if session.over else "paused" if self.console.paused else None
        parts = [session.world.spec.name, f"seed {session.seed}", f"step {session.steps}"]
        parts.append(still or f"{clock.speed:.1f} steps/s")
        if clock.ticks and not still:
            parts.append(f"{clock.met / clock.ticks:.0%} on time")
        flags = {"REC": session.takes.dataset, "VIDEO": session.takes.video}
        lit: Line = [("bg:ansired bold", f" {name} ") for name, on in flags.items() if on]
        return [(f"{ACCENT} bold", " omnijarvis "), *lit, ("", " " + " · ".join(parts))]

    def _hint(self) -> str:
        if self.shown_page:
            return "Any key returns to the game."
        if self.session.keys is not None:
            return "You have the keys. Enter or Esc hands them back; / begins a command."
        if self.session.mind.question:
            return "The agent waits for your reply."
        return "Type an instruction, or /help. Tab completes, ↑ recalls, Ctrl-D quits."

    def _page(self) -> str:
        return "\n".join(_wrap(self.shown_page or "", get_app().output.get_size().columns))

    def _panel(self) -> Line:
        rows, columns = get_app().output.get_size()
        rows, width = rows - BARS, max(columns - self._picture_size()[0] - 2, 1)
        lines = self._state(width, roomy=rows >= 30)[: max(rows - 4, 0)]
        room = max(rows - len(lines), 1)
        self._panel_size = width, room
        log = [(style, line) for style, text in list(self.log) for line in _wrap(text, width)]
        lines += [[]] * (room - len(log)) + [[entry] for entry in log[-room:]]
        return [part for line in lines for part in (*line, ("", "\n"))]

    def _state(self, width: int, roomy: bool) -> list[Line]:
        session, caption, draft = self.session, self.session.caption(), self.session.pilot.draft
        gap: list[Line] = [[]] * roomy

        def section(label: str, text: str, height: int, style: str = "") -> list[Line]:
            # Each keeps its height, so that nothing below it jumps about.
            wrapped = [*_wrap(text, width), *[""] * height][:height]
            styled = [(LABEL, label), *((style, line) for line in wrapped)]
            return [[part] for part in styled]

        chips: Line = [(LABEL, "TOKENS  ")]
        for place, digit in enumerate(caption.tokens):
            colour = TOKEN_COLOURS[place % len(TOKEN_COLOURS)]
            chips += [(f"bg:{colour} {BACKGROUND} bold", f" {digit} "), ("", " ")]
        held = ", ".join(f"{spoken(item)} {n}" for item, n in session.inventory.items() if n)
        latest = "; ".join(f"{events} at {step}" for step, events in list(session.latest)[::-1])
        done = " ✓" if session.progress and session.progress.done else ""
        thought = caption.thought if draft is None else f"{draft}▌"
        return [
            *section(f"TASK{done}", caption.task or "none yet", 1 + roomy, f"{ACCENT} bold"),
            *section("THOUGHT", thought, 3 + roomy),
            chips,
            *gap,
            *section("INVENTORY", held or "empty", 3),
            *gap,
            *section("LATEST EVENTS", latest, 2, "ansigreen"),
            *gap,
        ]


@lru_cache(maxsize=1024)
def _wrap(text: str, width: int) -> list[str]:
    """By words, then by cells, as some scripts take two for each character."""
    lines = (line for paragraph in text.split("\n") for line in textwrap.wrap(paragraph, width))
    return [part for line in lines for part in chop_cells(line, width)]
