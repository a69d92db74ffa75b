"""Uncommon ways to ask for possible things, for training only.

Without them, a rare word occurs only in impossible requests, and the model refuses any it meets.
"""

_GET = (
    "procure, secure, amass, accumulate, scavenge, scrounge up, rustle up, retrieve, source, "
    "hoard, stockpile, locate, seek out, snag, nab, haul in, load up on, come back with, "
    "go after, supply me with, pile up, scoop up, hunt down, get hold of, score, bag, reap"
)
_MINE = f"{_GET}, unearth, chisel out, hack out, pry loose, prospect for, tunnel for, crack"
MAKE = (
    "assemble, manufacture, fabricate, whip up, knock up, prepare, shape, carve, cobble up, "
    "rig up, hammer out, devise, smith, piece together, arm yourself with, come up with"
)
_PLACE = "deploy, position, situate, put up, raise, station, plop down, establish, assemble"
_FIGHT = "vanquish, eliminate, smite, finish off, battle, wipe out, crush, knock out, confront"

# Verbs, nouns and whole commands, each separated by commas.
RARE = {
    "collect_wood": (
        f"{_GET}, hew, saw, axe, split, hack down, topple",
        "{n} trunk{s}, {n} kindling, {n} hardwood, {n} oak, {n} beam{s}, {n} board{s}, "
        "{n} tree trunk{s}, {n} pine, {n} stick{s}, {n} softwood, {n} birch, {n} cordwood",
        "",
    ),
    "collect_stone": (
        _MINE,
        "{n} pebble{s}, {n} rubble, {n} slab{s}, {n} limestone, {n} slate, {n} basalt, "
        "{n} fieldstone{s}, {n} crag{s}, {n} masonry, {n} paving stone{s}, {n} flagstone{s}",
        "",
    ),
    "collect_coal": (_MINE, "{n} anthracite, {n} fuel, {n} black ore, {n} lignite", ""),
    "collect_iron": (_MINE, "{n} raw iron, {n} iron nugget{s}, {n} steel, {n} hematite", ""),
    "collect_diamond": (_MINE, "{n} jewel{s}, {n} crystal{s}, {n} precious gem{s}", ""),
    "collect_sapling": (
        f"{_GET}, pluck, uproot, glean",
        "{n} sprig{s}, {n} cutting{s}, {n} baby tree{s}, {n} plantlet{s}, {n} bud{s}, "
        "{n} green shoot{s}, {n} young tree{s}",
        "",
    ),
    "collect_drink": (
        "guzzle, chug, quaff, slurp, imbibe, lap up, swig, consume, down, take in, knock back, "
        "ingest, refresh yourself with, fill up on",
        "cool water, clean water, lake water, a mouthful of water, some liquid, fluids, "
        "a beverage, a cold drink, drinking water",
        "wet your whistle, satisfy your thirst, relieve your thirst, ease your thirst, "
        "sate your thirst, cure your dehydration, replenish your fluids, moisten your throat, "
        "top up your water, refresh yourself at the lake, avoid dehydration, water yourself",
    ),
    "eat_cow": (
        "stalk, pursue, slay, cull, devour, feast on, dine on, bring down, run down, prey on, "
        "corner, take out, trail, sniff out, chase down, carve up, consume, massacre",
        "{n} livestock, {n} bovine{s}, {n} bull{s}, {n} heifer{s}, {n} steer{s}, {n} oxen, "
        "{n} calves, {n} farm animal{s}, {n} herd animal{s}, {n} meal{s}, {n} burger{s}",
        "",
    ),
    "eat_plant": ("munch, nibble, devour, consume", "some produce, the harvest, some greens", ""),
    "defeat_zombie": (_FIGHT, "{n} ghoul{s}, {n} living corpse{s}, {n} shambler{s}", ""),
    "defeat_skeleton": (_FIGHT, "{n} bag{s} of bones, {n} bony sniper{s}, {n} bowman", ""),
    "place_table": (_PLACE, "a bench, a workstation, a desk, a worktop", ""),
    "place_furnace": (_PLACE, "a stove, a hearth, a foundry, a blast furnace", ""),
    "wake_up": ("", "", "doze off, hit the hay, catch some shut-eye, slumber, turn in, recharge"),
}
# For tools.
MATERIALS = {
    "wood": "oak, plank, hardwood, pine",
    "stone": "granite, cobble, flint, slate",
    "iron": "steel",
}
TOOLS = {"pickaxe": "mattock, pick-axe, pickaks", "sword": "cutlass, dagger, rapier, longsword"}
