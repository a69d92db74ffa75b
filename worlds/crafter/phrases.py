"""What people call the things that can be done in Crafter. Unseen ones are for evaluation."""

from dataclasses import replace
from itertools import product

from omnijarvis.worlds.crafter import rare_words
from omnijarvis.worlds.facts import Phrase, crossed, word_lists

_GET = "collect, get, gather, fetch, find, obtain, grab, bring me, pick up, stock up on, look for"
_MINE = f"{_GET}, mine, dig up, dig out, extract, dig for | excavate, acquire"
_MAKE = (
    "make, craft, build, create, forge, get, produce, make me, construct | put together, fashion"
)
_PLACE = "place, put down, build, set up, make, lay down, craft, set down | install, erect"
_FIGHT = "defeat, kill, fight, slay, attack, hunt, beat, take down, destroy | get rid of, dispatch"
_MATERIALS = {
    "wood": "wood, wooden | timber",
    "stone": "stone, rock | cobblestone",
    "iron": "iron, metal",
}
_TOOLS = {
    "pickaxe": "pickaxe, pick, pick axe, mining tool | pickax",
    "sword": "sword, blade, weapon | saber",
}


def _tool(material: str, tool: str) -> Phrase:
    (stuff, new_stuff), (name, new_name) = (
        word_lists(_MATERIALS[material]),
        word_lists(_TOOLS[tool]),
    )

    def spell(stuffs: tuple[str, ...], names: tuple[str, ...]) -> list[str]:
        return [f"{'an' if s == 'iron' else 'a'} {s} {n}" for s, n in product(stuffs, names)]

    seen = [*spell(stuff, name), *spell(stuff[:2], name[:1]), f"{material} {tool}"]
    seen += [f"a {tool} of {material}", f"a {tool} made of {material}"]
    unseen = [*spell(new_stuff, name[:1]), *spell(stuff[:1], new_name), f"a {tool} from {material}"]
    return crossed(_MAKE, f"{','.join(seen)} | {','.join(unseen)}")


_COMMON = {
    "collect_wood": crossed(
        f"{_GET}, chop, cut, harvest | acquire, round up",
        "{n} wood, {n} log{s}, {n} timber, {n} piece{s} of wood, {n} firewood, {n} plank{s} "
        "| {n} lumber",
        "chop {n} tree{s}, chop down {n} tree{s}, cut down {n} tree{s}, punch {n} tree{s}, "
        "harvest {n} tree{s} | fell {n} tree{s}",
    ),
    "collect_stone": crossed(
        _MINE,
        "{n} stone, {n} rock{s}, {n} stone{s}, {n} block{s} of stone, {n} cobble, {n} granite "
        "| {n} cobblestone, {n} boulder{s}",
        "break {n} rock{s}, quarry {n} stone | smash {n} rock{s}",
    ),
    "collect_coal": crossed(_MINE, "{n} coal, {n} coal ore, {n} lump{s} of coal | {n} charcoal"),
    "collect_iron": crossed(_MINE, "{n} iron, {n} iron ore, {n} metal | {n} chunk{s} of iron"),
    "collect_diamond": crossed(_MINE, "{n} diamond{s}, {n} gem{s} | {n} gemstone{s}"),
    "collect_sapling": crossed(
        f"{_GET}, forage for, pick | acquire, round up",
        "{n} sapling{s}, {n} seed{s}, {n} sprout{s}, {n} shoot{s}, {n} young plant{s} "
        "| {n} seedling{s}",
        "search the grass for {n} sapling{s} | comb the meadow for {n} sapling{s}",
    ),
    "collect_drink": crossed(
        "drink, sip, get, find, have, gulp, go for | swallow",
        "water, some water, a drink, a sip of water, something to drink | fresh water",
        "drink, drink up, quench your thirst, drink from a lake, refill your drink, "
        "stop being thirsty | hydrate, slake your thirst",
    ),
    "eat_cow": crossed(
        "hunt, eat, kill, get, find, catch, chase, butcher | track down, slaughter",
        "{n} cow{s}, {n} animal{s}, {n} steak{s}, {n} beef, {n} meat, {n} food | {n} cattle",
    ),
    "eat_plant": crossed(
        "eat, grow and eat, harvest, taste | snack on",
        "a ripe plant, a plant, a fruit, a crop, a grown plant | a vegetable",
        wanted=False,
    ),
    "defeat_zombie": crossed(
        _FIGHT, "{n} zombie{s}, {n} green monster{s} | {n} undead walker{s}", wanted=False
    ),
    "defeat_skeleton": crossed(
        _FIGHT, "{n} skeleton{s}, {n} archer{s} | {n} skeleton archer{s}", wanted=False
    ),
    "place_table": crossed(_PLACE, "a table, a crafting table, a workbench | a work table"),
    "place_furnace": crossed(_PLACE, "a furnace, an oven, a smelter | a kiln"),
    "place_stone": crossed(
        "place, put down, lay down, set down, lay | drop",
        "{n} stone{s}, {n} rock{s}, {n} stone block{s}, {n} block{s} | {n} boulder{s}",
        wanted=False,
    ),
    "place_plant": crossed(
        "plant, sow, place, put down | bury",
        "{n} sapling{s}, {n} seed{s}, {n} plant{s}, {n} sprout{s} | {n} seedling{s}",
        wanted=False,
    ),
    "wake_up": crossed(
        "",
        "",
        "sleep, go to sleep, take a nap, rest, get some sleep, sleep and wake up, get some rest, "
        "go to bed, restore your energy | have a snooze, lie down for a while",
    ),
    **{f"make_{m}_{t}": _tool(m, t) for m, t in product(_MATERIALS, _TOOLS)},
    "shelter": Phrase(("take shelter",)),
    "achievements": crossed(
        "unlock, get, complete, earn, collect | finish",
        "every achievement, all achievements, all the achievements, all 22 achievements "
        "| each achievement",
        "do everything, beat the game, play the whole game, get the best score | master the game",
        wanted=False,
    ),
}


def _widened(phrase: Phrase, verbs: str, nouns: str, more: str) -> Phrase:
    """Add rare verbs with every noun, and rare nouns with the plainest verb."""
    (verb, _), (noun, _), (extra, _) = map(word_lists, (verbs, nouns, more))
    plain, _, usual = phrase.commands[0].partition(" ")
    rare = (*product(verb, (*(phrase.wants or (usual,)), *noun)), *product([plain] * 4, noun))
    # Repeated, so that the common wordings and the whole commands keep their share.
    common = phrase.commands * (1 + len(rare) // (2 * len(phrase.commands)))
    commands = (*common, *map(" ".join, rare), *extra * (1 + len(rare) // 30))
    return replace(phrase, commands=commands, wants=phrase.wants and (*phrase.wants, *noun))


def _rare_tool(material: str, tool: str) -> tuple[str, str, str]:
    stuffs, names = (
        word_lists(rare_words.MATERIALS[material])[0],
        word_lists(rare_words.TOOLS[tool])[0],
    )
    nouns = [*(f"{stuff} {tool}" for stuff in stuffs), *(f"{material} {name}" for name in names)]
    return rare_words.MAKE, ",".join(f"{'an' if n[0] in 'io' else 'a'} {n}" for n in nouns), ""


_RARE = rare_words.RARE | {
    f"make_{m}_{t}": _rare_tool(m, t) for m, t in product(_MATERIALS, _TOOLS)
}
PHRASES = _COMMON | {name: _widened(_COMMON[name], *words) for name, words in _RARE.items()}

# Every fourth is kept for evaluation.
IMPOSSIBLE = (
    *("ride a pig", "build a boat", "catch a fish", "tame a horse", "bake bread", "shear a sheep"),
    *("mine gold", "craft a bow", "make a diamond pickaxe", "make a golden sword", "fly"),
    *("kill a spider", "slay the dragon", "collect sand", "collect wool", "brew a potion"),
    *("swim across the lake", "make a shovel", "make an axe", "craft a shield", "light a torch"),
    *("trade with a villager", "eat an apple", "make a helmet", "milk a cow", "hunt chickens"),
    *("mine copper", "collect emeralds", "build a portal", "craft a bucket", "place a chest"),
    *("open the door", "climb a tree", "pick flowers", "gather mushrooms", "make a diamond sword"),
    *("kill a creeper", "tame a wolf", "drink lava", "plant wheat", "craft a bed", "dance"),
    *("build a car", "write a poem", "order a pizza", "teleport home", "collect clay", "jump"),
    *("make iron armor", "hunt rabbits", "mine redstone", "cook a cake", "craft a fishing rod"),
    *("find a village", "collect feathers", "build a bridge of glass", "make arrows", "sing"),
    *("enchant a sword", "gather berries", "defeat a witch", "make a stone hoe", "ride a cow"),
    "mine obsidian",
)
