# What minecraft-data lacks or gets wrong about Java Edition 1.16.5.

smelting:  # input: output. Dyed terracotta and the other logs are added by rule.
  iron_ore: iron_ingot
  gold_ore: gold_ingot
  nether_gold_ore: gold_ingot
  ancient_debris: netherite_scrap
  coal_ore: coal
  diamond_ore: diamond
  emerald_ore: emerald
  lapis_ore: lapis_lazuli
  redstone_ore: redstone
  nether_quartz_ore: quartz
  sand: glass
  red_sand: glass
  cobblestone: stone
  stone: smooth_stone
  sandstone: smooth_sandstone
  red_sandstone: smooth_red_sandstone
  quartz_block: smooth_quartz
  stone_bricks: cracked_stone_bricks
  nether_bricks: cracked_nether_bricks
  polished_blackstone_bricks: cracked_polished_blackstone_bricks
  clay_ball: brick
  clay: terracotta
  netherrack: nether_brick
  oak_log: charcoal
  cactus: green_dye
  sea_pickle: lime_dye
  chorus_fruit: popped_chorus_fruit
  wet_sponge: sponge
  kelp: dried_kelp
  potato: baked_potato
  beef: cooked_beef
  porkchop: cooked_porkchop
  chicken: cooked_chicken
  mutton: cooked_mutton
  rabbit: cooked_rabbit
  cod: cooked_cod
  salmon: cooked_salmon

fuel:  # items smelted by one
  {lava_bucket: 100, coal_block: 80, dried_kelp_block: 20, blaze_rod: 12, coal: 8, charcoal: 8,
   log: 1.5, planks: 1.5, stick: 0.5, bamboo: 0.25}

natural:  # blocks that are found in the world and drop themselves
  [dirt, sand, red_sand, gravel, iron_ore, gold_ore, obsidian, crying_obsidian, ancient_debris,
   granite, diorite, andesite, netherrack, soul_sand, soul_soil, basalt, blackstone, end_stone,
   magma_block, shroomlight, cactus, sugar_cane, bamboo, kelp, sea_pickle, lily_pad, pumpkin,
   wheat, nether_wart, brown_mushroom, red_mushroom, crimson_fungus, warped_fungus, dandelion,
   poppy, blue_orchid, allium, azure_bluet, red_tulip, orange_tulip, white_tulip, pink_tulip,
   oxeye_daisy, cornflower, lily_of_the_valley, sunflower, lilac, rose_bush, peony]

mined:  # item: [the block it usually comes from, the fewest that a drop holds]
  cobblestone: [stone, 1]
  coal: [coal_ore, 1]
  diamond: [diamond_ore, 1]
  emerald: [emerald_ore, 1]
  redstone: [redstone_ore, 4]
  lapis_lazuli: [lapis_ore, 4]
  quartz: [nether_quartz_ore, 1]
  clay_ball: [clay, 4]
  snowball: [snow_block, 4]
  glowstone_dust: [glowstone, 2]
  melon_slice: [melon, 3]
  flint: [gravel, 1]
  oak_sapling: [oak_leaves, 1]
  apple: [oak_leaves, 1]
  wheat_seeds: [grass, 1]
  carrot: [carrots, 1]
  potato: [potatoes, 1]
  beetroot: [beetroots, 1]
  cocoa_beans: [cocoa, 2]
  sweet_berries: [sweet_berry_bush, 2]
  chorus_fruit: [chorus_plant, 1]

also_mined:  # the same, where there is a more usual way
  - [dirt, grass_block, 1]
  - [cobblestone, cobblestone, 1]
  - [wheat_seeds, tall_grass, 1]
  - [gold_nugget, nether_gold_ore, 2]
  - [sandstone, sandstone, 1]
  - [terracotta, terracotta, 1]

hunted:  # item: the mob it usually comes from
  {beef: cow, leather: cow, porkchop: pig, mutton: sheep, white_wool: sheep, chicken: chicken,
   feather: chicken, rabbit: rabbit, rabbit_hide: rabbit, rabbit_foot: rabbit, cod: cod,
   salmon: salmon, pufferfish: pufferfish, tropical_fish: tropical_fish, ink_sac: squid,
   string: spider, spider_eye: spider, bone: skeleton, rotten_flesh: zombie, gunpowder: creeper,
   ender_pearl: enderman, slime_ball: slime, blaze_rod: blaze, ghast_tear: ghast,
   prismarine_shard: guardian, prismarine_crystals: guardian, wet_sponge: elder_guardian,
   shulker_shell: shulker, phantom_membrane: phantom, nether_star: wither,
   wither_skeleton_skull: wither_skeleton, totem_of_undying: evoker, nautilus_shell: drowned}

more_loot:  # drops that the game makes outside its loot tables
  {sheep: [white_wool], wither: [nether_star], drowned: [nautilus_shell, trident],
   pillager: [crossbow]}
false_loot: {turtle: [bowl]}  # only when lightning kills it

collected:  # item: {what it takes}
  water_bucket: {verb: fill, event: "use_item:bucket", uses: {bucket: 1}}
  lava_bucket: {verb: fill, event: "use_item:bucket", uses: {bucket: 1}}
  milk_bucket: {verb: fill, event: "use_item:bucket", uses: {bucket: 1}, source: cow}
  honey_bottle: {verb: fill, event: "use_item:glass_bottle", uses: {glass_bottle: 1}, source: bee_nest}
  egg: {source: chicken}
  scute: {source: turtle}
  honeycomb: {source: bee_nest, amount: 3, tools: [shears]}
  vine: {event: "mine_block:vine", tools: [shears]}
  carved_pumpkin: {verb: carve, uses: {pumpkin: 1}, tools: [shears]}

usual_ingredient: {sugar: sugar_cane, red_dye: poppy, pink_dye: pink_tulip}

kinds:  # last words that also name a whole family of items
  [pickaxe, axe, shovel, hoe, sword, helmet, chestplate, leggings, boots, planks, log, wool, slab,
   stairs, wall, door, trapdoor, fence, fence_gate, button, pressure_plate, sign, boat, bed, carpet,
   banner, dye, ingot, nugget, ore, sapling, mushroom, seeds, concrete, concrete_powder,
   stained_glass, stained_glass_pane, glazed_terracotta]

labels:  # where the id alone would mislead
  {beef: raw beef, chicken: raw chicken, rabbit: raw rabbit, mutton: raw mutton, cod: raw cod,
   salmon: raw salmon, porkchop: raw porkchop, bricks: brick block, clay: clay block,
   nether_bricks: nether brick block, ender_eye: eye of ender, tnt: TNT, snow: snow layer,
   writable_book: book and quill}

nicknames:
  crafting_table: [table, workbench, crafting bench, craft table]
  enchanting_table: [enchantment table]
  log: [wood, tree, wood log, wood block, tree trunk, timber]
  planks: [wood planks]
  cobblestone: [cobble]
  iron_ingot: [iron]
  gold_ingot: [gold, gold bar]
  netherite_ingot: [netherite]
  iron_ore: [raw iron]
  gold_ore: [raw gold]
  lapis_lazuli: [lapis]
  nether_quartz_ore: [quartz ore]
  porkchop: [pork, raw pork]
  cooked_porkchop: [cooked pork]
  baked_potato: [cooked potato]
  bookshelf: [bookshelves, bookcase]
  fishing_rod: [fishing pole]
  glass_bottle: [bottle]
  milk_bucket: [milk, bucket of milk]
  water_bucket: [bucket of water]
  lava_bucket: [bucket of lava]
  sweet_berries: [berries]
  glistering_melon_slice: [glistering melon]
  enderman: [endermen]
  zombified_piglin: [zombie pigman]

uncounted:  # last words that take no plural
  [andesite, bamboo, basalt, beef, blackstone, bread, cactus, cane, charcoal, chicken, coal,
   cobblestone, cod, concrete, cream, diorite, dirt, drowned, dust, dye, fish, flesh, flint, fruit,
   fungus, glowstone, granite, gravel, gunpowder, hyphae, ice, kelp, lazuli, leather, meal, mutton,
   netherrack, obsidian, ore, paper, powder, prismarine, pufferfish, quartz, redstone, salmon, sand,
   sandstone, scaffolding, sheep, soil, steel, stone, string, sugar, terracotta, TNT, wart, wheat,
   wood, wool, armor, foot, enderman, bookshelf]

numbers: >
  zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
  sixteen seventeen eighteen nineteen

ordinary: >  # words that are neither part of a name nor a mistyped one
  a about after again all already also am amount an and another any anything are as at backpack bag
  basic be become becomes been being best better block blocks both break broken build building but
  by can cannot cant carry carrying cheap cheapest come comes contains cook cooked could couldnt
  craft crafted crafting crafts create currently did didnt different dig do does doesnt done dont
  down drop dropped drops each eat eaten eating either enchanted enough every exactly explain
  fastest few fill fills find first food for found from full game gave get getting give given gives
  go goal goes going good got had harvest has have he heal heals held help her here hey hi his hold
  holding holds hotbar how hunger i id if ill im image in ingredient ingredients into inventory is
  isnt it item items its ive just kill killed killing kind know last least let level like list loot
  lowest made make makes making many material materials may me might mine minecraft mined mob mobs
  more most much must my myself name need needed needs new next no nor normal not nothing now number
  obtain of off ok old on only or other our out over own per picture plain plan player please
  pockets point points produce put question quick raw reach recipe recipes regular require required
  requires restore restores right same say scratch screen screenshot shall she should show simple
  single smelt smelted so some something sort spare step steps still strongest such survival take
  takes tell than thanks that the their them then there these they thing things think this those
  tier to too tool tools total toward towards tried try trying turn turns type up use used uses
  using very want wanted was way we weakest were what whats when where whether which who whole why
  will with without wont work works would wrong yes you your
