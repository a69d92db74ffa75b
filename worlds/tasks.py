"""Tasks, and judging them from events and inventory alone."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Objective:
    """Make `event` happen `count` times or, with no count, as often as possible."""

    event: str
    count: int | None = 1
    also: tuple[str, ...] = ()  # events that count just as well, such as other kinds of log
    until: tuple[str, int] | None = None  # met instead when the inventory has this much


@dataclass(frozen=True)
class Task:
    name: str
    instruction: str  # its plainest wording
    objectives: tuple[Objective, ...]
    ordered: bool = True  # an objective starts counting when the one before it is met
    steps: int = 1000
    start: Mapping[str, int] = field(default_factory=dict)  # changes to the starting inventory
    group: str | None = None  # tasks of a group are also reported together
    published: float | None = None  # the paper's figure for the task or its group


class Progress:
    """How far a task has come."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.counts: Counter[Objective] = Counter()
        self.open = list(task.objectives)

    def update(self, events: Mapping[str, int], inventory: Mapping[str, int]) -> None:
        """Take in one step's events and the inventory after it."""
        for objective in self.open[: 1 if self.task.ordered else None]:
            if events:
                names = (objective.event, *objective.also)
                self.counts[objective] += sum(events.get(name, 0) for name in names)
            if objective.until:
                met = inventory.get(objective.until[0], 0) >= objective.until[1]
            else:
                met = objective.count is not None and self.counts[objective] >= objective.count
            if met:
                self.open.remove(objective)

    @property
    def done(self) -> bool:
        return not self.open

    @property
    def count(self) -> int:
        return self.counts.total()

    @property
    def success(self) -> bool:
        """Done or, where the task has no end, begun."""
        return all(o.count is None and not o.until and self.counts[o] for o in self.open)
