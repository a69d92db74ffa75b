"""The teacher's upper level: a decision list over only what the language model is shown."""

from collections import Counter
from collections.abc import Collection, Mapping

from omnijarvis.worlds.crafter.rules import SWORDS, TOOL, USES
from omnijarvis.worlds.tasks import Progress
from omnijarvis.worlds.teacher import Goal

Inventory = Mapping[str, int]

DUSK = 0.5  # daylight below which it is time to shelter
THIRSTY, HUNGRY = 3, 2
BATCH = {"collect_wood": 4, "collect_stone": 4, "collect_sapling": 2}


def next_goal(progress: Progress, have: Inventory, dark: bool, recent: Collection[str]) -> Goal:
    """`recent` holds the events of the last chunk."""
    if progress.done:
        return Goal("wait")
    objective = progress.open[0]
    event = objective.event
    first = _prerequisite(event, have, recent)
    farming = event == "eat_plant" and not first
    if urgent := emergency(have, dark, farming):
        return Goal(urgent)
    if dark and not farming and "wake_up" in recent and have["wood_pickaxe"]:
        return Goal("shelter")  # zombies have gathered outside
    if dark and not _armed(have):
        return _obtain("make_wood_sword", have, recent)
    if first:
        return first
    missing = batch = BATCH.get(event, 1)
    if objective.until:
        missing = objective.until[1] - have[objective.until[0]]
    elif objective.count and (progress.task.ordered or event == "collect_sapling"):
        # With many achievements to go, wood and stone are stocked by the batch instead.
        missing = objective.count - progress.counts[objective]
    return Goal(event, max(1, min(missing, batch)))


def emergency(have: Inventory, dark: bool, farming: bool = False) -> str | None:
    """The goal that survival calls for, if any."""
    can_dig = have["wood_pickaxe"] > 0
    if (
        farming
    ):  # whoever leaves a plant does not find it again, so that skill sees to its own needs
        return None
    if have["health"] <= 5:
        if not have["drink"]:
            return "collect_drink"
        if not have["food"]:
            return "eat_cow"
    # Hiding through every night costs more in thirst and hunger than it saves in wounds.
    if dark and can_dig and have["health"] <= 6:
        return "shelter"
    if have["drink"] <= THIRSTY:
        return "collect_drink"
    if have["food"] <= HUNGRY:
        return "eat_cow"
    if have["health"] <= 4 and can_dig:
        return "shelter"
    if have["energy"] <= 1:
        return "wake_up"
    return None


def _armed(have: Inventory) -> bool:
    return any(have[sword] for sword in SWORDS)


def _obtain(event: str, have: Inventory, recent: Collection[str]) -> Goal:
    # Wood and stone come a whole batch at a time: what is left over saves the next trip.
    count = 1 if event == "collect_sapling" else BATCH.get(event, 1)
    return _prerequisite(event, have, recent) or Goal(event, count)


def _prerequisite(event: str, have: Inventory, recent: Collection[str]) -> Goal | None:
    """The first thing to do before the event is possible, or safe, if there is one."""
    missing = _missing_tool(event, have) or _missing_material(event, have, recent)
    return _obtain(missing, have, recent) if missing else None


def _missing_tool(event: str, have: Inventory) -> str | None:
    deep = event in ("collect_iron", "collect_diamond", "defeat_skeleton")
    for tool in (TOOL.get(event), "wood_pickaxe" if deep or event == "eat_plant" else None):
        if tool and not have[tool]:
            return f"make_{tool}"
    if deep and not have["stone_sword"] and not have["iron_sword"]:
        return "make_stone_sword"
    return "make_wood_sword" if event == "defeat_zombie" and not _armed(have) else None


def _missing_material(event: str, have: Inventory, recent: Collection[str]) -> str | None:
    needed = Counter(USES.get(event, {}))
    short = [item for item in ("iron", "coal", "stone", "sapling") if have[item] < needed[item]]
    if event.startswith("make_"):
        # A station is of use only if it was just used, and there is no errand to run first.
        if short or not any(name.startswith(("make_", "place_table")) for name in recent):
            needed.update(USES["place_table"])
        at_furnace = any(name.startswith(("make_iron", "place_furnace")) for name in recent)
        if "iron" in event and not at_furnace and have["stone"] < USES["place_furnace"]["stone"]:
            short.append("stone")
    errands = [f"collect_{item}" for item in short]
    # Tools first, as making them uses wood; then wood, which the mountains lack; then the rest.
    if errands and (tool := _missing_tool(errands[0], have)):
        return tool
    if have["wood"] < needed["wood"]:
        return "collect_wood"
    return errands[0] if errands else None
