-- Runs a function in plain Lua and compiled, and demands the same results, errors and buffers.
local segjit = require "segjit"

local compare = { calls = 0 }

-- Tells 1 from 1.0 and 0.0 from -0.0. Which NaN an operation gives is not specified.
local function show(value)
    if type(value) == "userdata" and getmetatable(value) == "buffer" then
        local elements = {}
        for i = 1, #value do elements[i] = show(value[i]) end
        return "[" .. table.concat(elements, " ") .. "]"
    end
    if value ~= value then return "nan" end
    if math.type(value) == "float" then return string.format("%a", value) end
    return (type(value) == "table" or type(value) == "function") and type(value) or tostring(value)
end

local function show_all(...)
    local shown = table.pack(...)
    for k = 1, shown.n do shown[k] = show(shown[k]) end
    return table.concat(shown, ", ")
end

local Recipe = {}

-- An argument that becomes a fresh buffer for each run. One that is passed twice is the same buffer.
function compare.buffer(element, list) return setmetatable({ element = element, list = list }, Recipe) end

-- The call is not a tail call, so that error(message, 2) has a line to blame.
local function call(f, ...) return table.unpack(table.pack(f(...))) end

local function observe(f, ...)
    local args, made = table.pack(...), {}
    for k = 1, args.n do
        local recipe = args[k]
        if getmetatable(recipe) == Recipe then
            made[recipe] = made[recipe] or segjit.buffer(recipe.element, recipe.list)
            args[k] = made[recipe]
        end
    end
    local outcome = show_all(pcall(call, f, table.unpack(args, 1, args.n)))
    return outcome .. " with " .. show_all(table.unpack(args, 1, args.n))
end

local Pair = {}
Pair.__index = Pair

function compare.new(plain) return setmetatable({ plain = plain, compiled = segjit.compile(plain) }, Pair) end

function compare.load(source) return compare.new(assert(load(source, "=" .. source))()) end

-- Gives "compiled", "resumed" or "plain": how the compiled function ran.
function Pair:agrees(...)
    local before = segjit.explain(self.compiled)
    local expected, actual = observe(self.plain, ...), observe(self.compiled, ...)
    if expected ~= actual then
        local info = debug.getinfo(self.plain, "S")
        error(string.format("%s:%d\nplain:    %s\ncompiled: %s", info.source, info.linedefined, expected, actual), 2)
    end
    compare.calls = compare.calls + 1
    local after = segjit.explain(self.compiled)
    for _, version in ipairs(after) do
        local is_expected = not version.reason or version.reason:find("^line %d+: ")
        assert(is_expected, debug.getinfo(self.plain, "S").source .. ": " .. tostring(version.reason))
    end
    if after.plain_calls > before.plain_calls then return "plain" end
    return after.resumptions > before.resumptions and "resumed" or "compiled"
end

for _, way in ipairs { "compiled", "resumed", "plain" } do
    Pair["runs_" .. way] = function(self, ...)
        local actual = self:agrees(...)
        if actual ~= way then error(string.format("it ran %s, not %s: %s", actual, way, self:remarks()), 2) end
        return self
    end
end

function Pair:remarks()
    local lines = {}
    for _, version in ipairs(segjit.explain(self.compiled)) do
        lines[#lines + 1] = version.reason or table.concat(version.remarks, "\n")
    end
    return table.concat(lines, "\n")
end

function Pair:says(text)
    if not self:remarks():find(text, 1, true) then error("no remark says " .. text .. ":\n" .. self:remarks(), 2) end
    return self
end

return compare
