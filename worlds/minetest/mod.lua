-- Reports the player to state.fifo at each server step, and carries out requests.jsonl.
-- Both are in the world's folder, so the game's mod security stays on.
local folder = minetest.get_worldpath()
local report = assert(io.open(folder .. "/state.fifo", "w"))
local inbox = assert(io.open(folder .. "/requests.jsonl"))
local events, changes, clock = {}, {}, 0
local requests = {}

local function log(kind, name, count)
	events[#events + 1] = {kind, name, count or 1}
end

minetest.register_on_dignode(function(_, node, digger)
	if digger then log("mine_block", node.name) end
end)
minetest.register_on_placenode(function(_, node) log("use_item", node.name) end)
minetest.register_on_craft(function(made) log("craft_item", made:get_name(), made:get_count()) end)

-- The map's floor and wall. A pickaxe would get through, and the player would fall for ever.
minetest.override_item("default:obsidian", {groups = {}})

-- There is no callback for picking up, which is done by punching.
local item = minetest.registered_entities["__builtin:item"]
local punch = item.on_punch
function item.on_punch(self, ...)
	local before = ItemStack(self.itemstring)
	punch(self, ...)
	local taken = before:get_count() - ItemStack(self.itemstring):get_count()
	if taken > 0 then log("pickup", before:get_name(), taken) end
end

-- Digging, placing, falling sand and decaying leaves all come through these.
for _, name in ipairs({"set_node", "add_node", "remove_node"}) do
	local change = minetest[name]
	minetest[name] = function(p, ...)
		local result = change(p, ...)
		changes[#changes + 1] = {p.x, p.y, p.z, minetest.get_node(p).name}
		return result
	end
end

-- The game's own inventory window, without the margin that would shrink its slots.
local make_formspec = sfinv.make_formspec
function sfinv.make_formspec(player, context, content, show_inventory)
	return make_formspec(player, context, content, show_inventory, "size[8,9.1]padding[0,0]")
end

minetest.register_on_joinplayer(function(player)
	player:set_physics_override({gravity = 0}) -- until there is ground
	player:set_sky({type = "plain", base_color = "#8cbafa", clouds = false})
	player:set_sun({visible = false, sunrise_visible = false})
	player:set_moon({visible = false})
	player:set_stars({visible = false})
end)

function requests.move(player, to)
	player:set_pos(vector.new(unpack(to.position)))
	player:set_look_horizontal(math.rad(to.yaw))
	player:set_look_vertical(math.rad(to.pitch))
end

function requests.give(player, gift)
	player:get_inventory():add_item("main", gift.stack)
end

-- `blocks` has a letter for each node, x changing fastest and z slowest: "a" is names[1].
function requests.build(player, map)
	local low, high = vector.new(0, 0, 0), vector.subtract(vector.new(unpack(map.size)), 1)
	local ids, nodes = {}, {}
	for i, name in ipairs(map.names) do ids[96 + i] = minetest.get_content_id(name) end
	for i = 1, #map.blocks do nodes[i] = ids[map.blocks:byte(i)] end
	local area = VoxelManip(low, high)
	area:set_data(nodes)
	area:write_to_map()
	for _, object in pairs(minetest.luaentities) do object.object:remove() end
	local inventory = player:get_inventory()
	for list in pairs(inventory:get_lists()) do inventory:set_list(list, {}) end
	for slot, stack in ipairs(map.stacks) do inventory:set_stack("main", slot, stack) end
	player:set_physics_override({gravity = 1})
	requests.move(player, map)
	-- Or blocks behind the player would stay as they were until it turned to them.
	for x = 0, high.x / 16 do
		for z = 0, high.z / 16 do player:send_mapblock(vector.new(x, 0, z)) end
	end
	log("built", "")
end

function requests.generate(_, map)
	minetest.emerge_area(vector.new(0, 0, 0), vector.new(unpack(map.size)), function(_, _, left)
		if left == 0 then log("generated", "") end
	end)
end

local function stacks(inventory, list)
	local result = {}
	for slot, stack in ipairs(inventory:get_list(list)) do
		result[slot] = string.format('["%s",%d]', stack:get_name(), stack:get_count())
	end
	return "[" .. table.concat(result, ",") .. "]"
end

local function json(list)
	return #list > 0 and minetest.write_json(list) or "[]"
end

minetest.register_globalstep(function(seconds)
	clock = clock + seconds
	local player = minetest.get_connected_players()[1]
	if not player then return end
	local line = inbox:read("*l")
	if line then
		local request = minetest.parse_json(line)
		requests[request.name](player, request)
	end
	local p, inventory = player:get_pos(), player:get_inventory()
	report:write(string.format(
		'{"clock":%f,"position":[%f,%f,%f],"yaw":%f,"pitch":%f,"wielded":%d,' ..
		'"main":%s,"craft":%s,"craftresult":%s,"craftpreview":%s,"events":%s,"changes":%s}\n',
		clock, p.x, p.y, p.z,
		math.deg(player:get_look_horizontal()), math.deg(player:get_look_vertical()),
		player:get_wield_index() - 1,
		stacks(inventory, "main"), stacks(inventory, "craft"), stacks(inventory, "craftresult"),
		stacks(inventory, "craftpreview"), json(events), json(changes)))
	report:flush()
	events, changes = {}, {}
end)
