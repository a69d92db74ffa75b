"""The agent's memory and inventory as text. Training and play both use this, and nothing else."""

from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import dataclass, field

from omnijarvis.worlds.wording import spoken
from omnijarvis.worlds.world import WorldSpec

RECENT = 2  # chunks recalled one by one
MOST_NAMES = 36  # in any one list, so that a prompt stays bounded


@dataclass
class Outcome:
    """What one chunk brought."""

    events: Counter[str] = field(default_factory=Counter)
    lost: list[str] = field(default_factory=list)  # items gone with no event to explain it
    hurt: bool = False
    steps: int = 0


class Memory:
    def __init__(self, spec: WorldSpec) -> None:
        self.spec = spec
        self.totals: dict[str, int] = {}  # since the instruction; the latest kind comes last
        self._recent: deque[Outcome] = deque(maxlen=RECENT)
        self._now = Outcome()
        self._inventory: Mapping[str, int] = {}

    def instruct(self) -> None:
        """A new task: its totals start from nothing."""
        self.totals = {}

    def observe(self, events: Mapping[str, int], inventory: Mapping[str, int]) -> None:
        """Take in the last step's events, and the inventory after it."""
        for name, count in events.items():
            if count:
                self._now.events[name] += count
                self.totals[name] = self.totals.pop(name, 0) + count
        if inventory != self._inventory:
            fell = [item for item, had in self._inventory.items() if inventory.get(item, 0) < had]
            self._now.hurt |= "health" in fell
            if not any(events.values()):
                known = (*self.spec.vitals, *self._now.lost)
                self._now.lost += [item for item in fell if item not in known]
            self._inventory = dict(inventory)

    def acted(self) -> None:
        self._now.steps += 1

    def end_chunk(self) -> None:
        if self._now.steps:
            self._recent.append(self._now)
            self._now = Outcome()

    @property
    def recent(self) -> list[Outcome]:
        """The latest chunks, of which the last may be under way."""
        return [*self._recent, *[self._now] * bool(self._now.steps)][-RECENT:]

    def recall(self) -> str:
        totals = self._events(dict(list(self.totals.items())[-MOST_NAMES:])) or "nothing yet"
        latest = ", ".join(self._outcome(outcome) for outcome in self.recent)
        return f"{totals}; last {latest}" if latest else totals

    def _events(self, events: Mapping[str, int]) -> str:
        names = sorted(events)[:MOST_NAMES]
        return " ".join(f"{self.spec.labels.get(n) or spoken(n)}{events[n]}" for n in names)

    def _outcome(self, outcome: Outcome) -> str:
        words = [self._events(outcome.events) or "nothing"]
        words += [f"lost {spoken(item)}" for item in outcome.lost[:2]]
        return " ".join(words + ["hurt"] * outcome.hurt)


def inventory_text(inventory: Mapping[str, int], spec: WorldSpec) -> str:
    """Each name with its count attached, which is the form that takes the fewest tokens."""
    held = sorted(item for item, count in inventory.items() if count and item not in spec.vitals)
    names = [*(vital for vital in spec.vitals if vital in inventory), *held[:MOST_NAMES]]
    return " ".join(f"{spoken(name)}{int(inventory[name])}" for name in names) or "empty"
