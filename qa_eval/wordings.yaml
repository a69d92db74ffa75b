# Ways to put each kind of question. No test wording is used in training.
# {x} is the subject, {a} the same with its article, {xs} its plural and {n} a number of it;
# {other}, {an_other} and {others} are a second item; {held} is an inventory.

recipe:
  train:
    - How do I make {a}?
    - How do you craft {a}?
    - What is the recipe for {a}?
    - "{x} recipe"
    - What do I need to craft {a}?
    - What is {a} made of?
    - Tell me how to craft {xs}.
    - Ingredients for {a}?
    - I want to make {a}. What does it take?
    - How are {xs} crafted?
    - Which items make {a}?
    - Give me the ingredients of {a}, with amounts.
    - I can never remember the {x} recipe.
    - What does {a} cost to make?
  test:
    - What goes into {a}, and how much of each?
    - Remind me how {a} is crafted.
    - Which ingredients does {a} call for?
    - I'd like to put together {a}. What's the recipe?
    - What do I lay out in the crafting grid for {a}?
    - How would someone craft {a}?

amount:
  train:
    - How many {others} do I need for {a}?
    - How many {others} does {a} take?
    - How much {other} is in the recipe for {a}?
    - To craft {a}, how many {others} are needed?
    - "{a} needs how many {others}?"
    - How many {others} to make {a}?
    - Tell me the number of {others} needed for {a}.
    - I'm crafting {a}. How many {others} should I bring?
  test:
    - How many {others} go into crafting {a}?
    - The {x} recipe uses how many {others}?
    - When I craft {a}, how many {others} does it use up?
    - What amount of {other} is required for {a}?

yield:
  train:
    - How many {xs} do I get from one craft?
    - How many {xs} does the recipe make?
    - What is the yield of the {x} recipe?
    - One craft gives how many {xs}?
    - How many {xs} per craft?
    - If I craft {xs} once, how many do I get?
  test:
    - How many {xs} come out of a single craft?
    - Crafting {xs} produces how many at a time?
    - How many {xs} are in one batch of the recipe?

use:
  train:
    - What is {x} used for?
    - What can I make with {xs}?
    - What can I craft from {a}?
    - Uses of {x}?
    - What are {xs} good for?
    - Name something made from {xs}.
    - Which recipes need {xs}?
    - How can I use {xs}?
    - What is the point of {xs}?
    - I found {a}. What is it useful for?
  test:
    - What could I craft out of {xs}?
    - Name an item that {x} is an ingredient of.
    - Is there anything {x} gets used in?
    - What should I do with my {xs}?

tool:
  train:
    - Which tool is best for {x}?
    - What tool mines {x}?
    - What tool should I use on {a}?
    - What do I break {xs} with?
    - Best tool for {xs}?
    - What is the fastest way to break {a}?
    - I need to mine {x}. Which tool do I bring?
    - Tell me the tool for {x}.
  test:
    - What's the right tool for breaking {a}?
    - Which kind of tool works quickest on {x}?
    - To take down {a}, what tool should I hold?
    - What should I mine {x} with?

tier:
  train:
    - What is the weakest pickaxe that can mine {x}?
    - Which pickaxe do I need for {x}, at least?
    - What tier of pickaxe does {x} need?
    - Minimum pickaxe for mining {x}?
    - What is the cheapest pickaxe that harvests {x}?
    - To mine {x}, what level of pickaxe do I need?
  test:
    - What's the lowest tier of pickaxe that will harvest {x}?
    - How good does my pickaxe have to be to mine {x}?
    - Mining {x} takes at least which pickaxe?
    - Name the worst pickaxe that still collects {x}.

can_mine:
  train:
    - Can I mine {x} with {an_other}?
    - Does {an_other} work for mining {x}?
    - Is {an_other} enough to mine {x}?
    - I have {an_other}. Can I harvest {x}?
    - Can {an_other} mine {x}?
    - Do I get anything if I break {x} with {an_other}?
  test:
    - Will {an_other} let me harvest {x}?
    - Is it possible to collect {x} by mining it with {an_other}?
    - My best tool is {an_other}. Is that good enough for mining {x}?

mob_drop:
  train:
    - What does {a} drop?
    - What do {xs} drop?
    - What do I get for killing {a}?
    - "{x} drops?"
    - What loot does {a} give?
    - If I kill {a}, what does it drop?
    - Tell me what {xs} drop when they die.
  test:
    - What does {a} leave behind when it dies?
    - I just defeated {a}. What can I pick up?
    - Which items come from slaying {xs}?
    - What's the loot from {a}?

dropped_by:
  train:
    - Which mob drops {xs}?
    - What do I kill for {xs}?
    - What drops {x}?
    - Which creature gives {xs}?
    - I need {xs}. What should I hunt?
    - Name a mob that drops {x}.
  test:
    - What do I have to kill to get {xs}?
    - "{xs} can be looted from which mob?"
    - Which animal or monster leaves {xs} when killed?

block_drop:
  train:
    - What does {x} drop when mined?
    - What do I get from mining {x}?
    - What drops when I break {a}?
    - If I mine {x} without Silk Touch, what do I get?
    - Breaking {x} gives what?
    - Tell me what {x} drops.
  test:
    - What item comes out when {x} is broken without Silk Touch?
    - I mined {x} with no enchantments. What did it drop?
    - What will I pick up after breaking {x}?

food:
  train:
    - How many hunger points does {x} restore?
    - How much hunger does {a} fill?
    - What is the food value of {x}?
    - If I eat {a}, how many hunger points do I get?
    - Hunger points of {x}?
    - How filling is {x}, in points?
    - Tell me how much hunger {xs} restore.
  test:
    - How many points of hunger do I regain by eating {a}?
    - Eating {x} refills how many hunger points?
    - How many food points is {a} worth?
    - I'm starving. How many hunger points will {a} give back?

smelts_into:
  train:
    - What do I get from smelting {x}?
    - What does {x} smelt into?
    - What does {x} become in a furnace?
    - If I cook {x}, what do I get?
    - Smelting {x} gives what?
    - What happens when I put {x} in a furnace?
  test:
    - What comes out when {x} is smelted?
    - What does a furnace turn {x} into?
    - I left {x} cooking in the furnace. What will I find?

smelted_from:
  train:
    - What do I smelt to get {x}?
    - What is {x} smelted from?
    - What do I cook to make {x}?
    - Which item smelts into {x}?
    - What goes in the furnace for {x}?
    - I want {x}. What should I smelt?
  test:
    - Which item has to be smelted to produce {x}?
    - "{x} is the result of smelting what?"
    - What should I put in a furnace to end up with {x}?

materials:
  train:
    - What raw materials do I need for {n}?
    - Raw materials for {n}?
    - What raw resources does it take to make {n}?
    - I want {n}. Which raw materials must I gather?
    - List the base materials for {n}.
    - How much raw material goes into {n}?
    - Work out the raw materials of {n}.
  test:
    - In raw materials, what do {n} cost?
    - Which raw resources, and how many, add up to {n}?
    - I'm planning on {n}. Give me the total in raw materials.
    - Boil {n} down to raw materials for me.

suffices:
  train:
    - I have {held}. Can I craft {a}?
    - Is {held} enough for {a}?
    - Can I make {a} with {held}?
    - "Inventory: {held}. Do I have enough for {a}?"
    - With {held}, am I able to craft {a}?
    - I've got {held}, is that enough to make {a}?
    - I want {a} and hold {held}. Is that sufficient?
  test:
    - My inventory holds {held}. Could I craft {a} right away?
    - Would {held} be enough to put together {a}?
    - I'm carrying {held}. Does that cover the recipe for {a}?
    - Is it possible to make {a} out of just {held}?

missing:
  train:
    - I have {held}. What is missing for {a}?
    - What else do I need for {a}? I have {held}.
    - With {held}, what do I lack to craft {a}?
    - "Inventory: {held}. What am I missing to make {a}?"
    - I want {a} and I've got {held}. What do I still need?
    - I hold {held}. Which ingredient of {a} am I short of?
  test:
    - I'm carrying {held}. What, if anything, am I short of for {a}?
    - To craft {a}, what would I need besides my {held}?
    - My bag contains {held}. Tell me what's lacking for {a}.
    - So far I've collected {held}. Which ingredients are still missing for {a}?

next_step:
  train:
    - I have {held} and want {a}. What next?
    - What is the next step toward {a}? I have {held}.
    - "Goal: {x}. Inventory: {held}. What do I do now?"
    - With {held}, what should I do first to get {a}?
    - I'm making {a} and I've got {held}. Next step?
    - I hold {held}. Tell me the next thing to do for {a}.
  test:
    - I'm working toward {a} and carrying {held}. What's my next move?
    - My inventory holds {held}. What should I do next if I'm after {a}?
    - On the way to {a}, with {held} so far, which step comes next?
    - I own {held}. Name one thing to do right now to get closer to {a}.

plan:
  train:
    - How do I get {a} from scratch?
    - Give me a plan for {a}.
    - List the steps to get {a}, starting with nothing.
    - Step by step, how do I obtain {a}?
    - I have nothing. How do I get {a}?
    - Plan how to make {a} in a new world.
    - What are all the steps to {a}?
  test:
    - Walk me through getting {a} with an empty inventory.
    - I just spawned. Lay out every step up to {a}.
    - Starting empty-handed, what's the full plan for {a}?
    - What sequence of actions takes me from nothing to {a}?

plan_from:
  train:
    - I have {held}. How do I get {a}?
    - Give me a plan for {a}. I have {held}.
    - With {held}, what are the steps to get {n}?
    - "Inventory: {held}. Plan how to obtain {n}."
    - I've got {held} and want {a}. List the steps.
    - How can I obtain {n} if I hold {held}?
    - Starting from {held}, how do I reach {n}?
  test:
    - I'm carrying {held}. Walk me through the rest of the way to {a}.
    - My inventory holds {held}. Which steps remain before I get {a}?
    - Lay out a plan for {a}, bearing in mind that I own {held}.

craft_failure:
  train:
    - I have only {held} and can't craft {a}. Why?
    - Why did crafting {a} fail? All I had was {held}.
    - I tried to make {a} with just {held} and it didn't work. What's wrong?
    - "Inventory: {held}, and nothing nearby. Why can't I make {a}?"
    - Making {a} failed. I hold only {held}. What is the problem?
  test:
    - With nothing but {held}, my attempt to craft {a} failed. What went wrong?
    - The game won't let me make {a}, and all I own is {held}. How come?
    - I couldn't craft {a} while carrying only {held}. Explain the reason.

mine_failure:
  train:
    - I mined {x} with {an_other} and got nothing. Why?
    - Why does {x} drop nothing when I break it with {an_other}?
    - Mining {x} with {an_other} failed. What's wrong?
    - Why can't I harvest {x} using {an_other}?
  test:
    - I broke {x} using {an_other}, yet nothing dropped. What do I need?
    - How come mining {x} with my {other} gives me no item?

no_item:
  train:
    - How do I make {a}?
    - What is the recipe for {a}?
    - How do you craft {a}?
    - What do I need to craft {a}?
    - How do I get {a} from scratch?
    - Ingredients for {a}?
    - What is {a} used for?
  test:
    - What goes into {a}, and how much of each?
    - Remind me how {a} is crafted.
    - Which ingredients does {a} call for?
    - Walk me through getting {a} with an empty inventory.

no_mob:
  train: ["What does {a} drop?", "What do I get for killing {a}?", "What loot does {a} give?"]
  test: ["What does {a} leave behind when it dies?", "What's the loot from {a}?"]

no_food:
  train: ["How many hunger points does {x} restore?", "What is the food value of {x}?"]
  test: ["How many food points is {a} worth?", "Eating {x} refills how many hunger points?"]

frame_count:
  train:
    - How many {x} do I have?
    - How much {x} is in my inventory?
    - What is my {x} count in this picture?
    - Read the amount of {x} from the screen.
  test:
    - How much {x} does this screenshot show?
    - Going by the picture, what number is my {x} at?

frame_has:
  train: ["Do I have any {x}?", "Is there {x} in my inventory?", "Does the player hold any {x}?"]
  test: ["Does this screenshot show me owning any {x}?", "Going by the picture, have I got {x}?"]
