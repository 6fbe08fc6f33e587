-- Every operator and math function on the edges of both number types, then seeded random programs.
local compare = require "tests.compare"

local edges = {
    0, 1, -1, 2, 3, -7, 63, 64, -64, 65, (1 << 53) + 1, -(1 << 53) - 1, math.maxinteger, math.mininteger,
    0.0, -0.0, 1.0, 2.0, -4.0, 10.0, 0.5, -2.5, 1e-200, -3e-200, 5e-324, 2.0 ^ 53, 2.0 ^ 63, -2.0 ^ 63, 1e300,
    math.huge, -math.huge, 0 / 0,
}
-- Lua has other instructions for constants, and the translation has other code.
local literals = { "0", "1", "-1", "2", "3", "-7", "64", "-64", "256", "1000003", "0.5", "1.0", "2.0", "-2.0", "0.0",
    "9007199254740993", "0x7fffffffffffffff", "0x8000000000000000" }

local arithmetic = { "%s + %s", "%s - %s", "%s * %s", "%s / %s", "%s // %s", "%s %% %s", "%s ^ %s",
    "math.min(%s, %s)", "math.max(%s, %s)", "math.fmod(%s, %s)" }
local bitwise = { "%s & %s", "%s | %s", "%s ~ %s", "%s << %s", "%s >> %s" }
local comparisons = { "%s == %s", "%s ~= %s", "%s < %s", "%s <= %s", "%s > %s", "%s >= %s" }
local others = { "math.atan(%s, %s)", "math.log(%s, %s)", "math.ult(%s, %s)", "math.max(%s, 1, %s, 1.5)" }
local unary = { "- %s", "~%s", "math.abs(%s)", "math.floor(%s)", "math.ceil(%s)", "math.sqrt(%s)", "math.sin(%s)",
    "math.cos(%s)", "math.tan(%s)", "math.asin(%s)", "math.acos(%s)", "math.atan(%s)", "math.exp(%s)", "math.log(%s)" }

local function of_expression(text) return compare.load("return function(x, y) return " .. text .. " end") end

local function test_edges(form)
    local pair = of_expression(form:format("x", "y")):runs_compiled(6, 3):runs_compiled(6.0, 3)
    for _, x in ipairs(edges) do
        for _, y in ipairs(edges) do pair:agrees(x, y) end
    end
    pair:agrees("6", 3)
    pair:agrees(6, nil)
    for _, literal in ipairs(literals) do
        local left = of_expression(form:format("(" .. literal .. ")", "x"))
        local right = of_expression(form:format("x", literal))
        for _, x in ipairs(edges) do
            left:agrees(x)
            right:agrees(x)
        end
    end
end

-- Quotients next to a whole number are where a division that rounds would go wrong.
local function test_close_quotients()
    local floats = of_expression("x % y, math.fmod(x, y)")
    local integers = compare.load("return function(x, y) return x[1] // y, x[1] % y, 9007199254740991 // y end")
    for _ = 1, 2000 do
        local y = (math.random() - 0.5) * 2.0 ^ math.random(-1070, 900)
        floats:agrees(y * (math.random(0) >> math.random(10, 63)) * (1 + math.random(-2, 2) * 2 ^ -52), y)
        local divisor = math.random(0) // (1 << math.random(0, 62))
        integers:agrees(compare.buffer("i32", { divisor * math.random(-9, 9) + math.random(-1, 1) }), divisor)
    end
end

local function test_stores()
    local pair = compare.load("return function(out, x) out[1] = math.floor(x) out[2] = x end")
    for _, element in ipairs { "i8", "u8", "i16", "u16", "i32", "u32", "i64", "f32", "f64" } do
        for _, numbers in ipairs { edges, { 300.0, -129.5, 2.0 ^ 31 - 1, 2.0 ^ 31, -2.0 ^ 31 - 1, 2.0 ^ 32 + 7 } } do
            for _, x in ipairs(numbers) do pair:agrees(compare.buffer(element, 2), x) end
        end
    end
end

local function pick(list) return list[math.random(#list)] end

local function expression(depth)
    local roll = math.random(20)
    if depth == 0 or roll <= 2 then
        return pick { "x", "y", "s", "i", "a[i]", "a[i]", "b[i]", "(" .. pick(literals) .. ")" }
    end
    local x, y = expression(depth - 1), expression(depth - 1)
    if roll <= 4 then return "(" .. unary[math.random(6)]:format(x) .. ")" end
    if roll <= 6 then return ("(%s and %s or %s)"):format(pick(comparisons):format(x, y), expression(0), x) end
    return "(" .. pick(roll <= 8 and bitwise or arithmetic):format(x, y) .. ")"
end

local function statement(depth)
    local roll = math.random(depth > 0 and 7 or 5)
    if roll <= 5 then return pick { "s", "x", "a[i]", "b[i]", "b[i]" } .. " = " .. expression(2) end
    local condition = pick(comparisons):format(expression(1), expression(0))
    if roll == 6 then return ("if %s then %s end"):format(condition, pick { "break", "return s, i", statement(0) }) end
    return ("if %s then\n%s\nelse\n%s\nend"):format(condition, statement(depth - 1), statement(depth - 1))
end

local loops = { "for i = 1, n do %s end", "for i = n, 1, -1 do %s end", "for i = 2, n, 3 do %s end",
    "local i = 1 while i <= n do %s i = i + 1 end", "local i = 0 repeat i = i + 1 %s until i >= n" }

local function random_number(is_float)
    local number = math.random(8) == 1 and pick(edges) or math.random(-300, 300)
    if is_float then return number / pick { 1, 1, 4 } end
    return math.tointeger(number) or 5
end

local function random_buffer(element)
    local list = {}
    for i = 1, math.random(68, 75) do list[i] = random_number(element:find("f")) end
    return compare.buffer(element, list)
end

local function test_random_program(ways)
    local body = pick(loops):format("\n" .. statement(1) .. "\n" .. statement(1))
    local pair = compare.load("return function(a, b, x, y, n) local s = 0\n" .. body .. "\nreturn s, x end")
    local elements = { "i8", "u8", "i16", "u16", "i32", "u32", "i64", "i64", "f32", "f64", "f64", "f64" }
    for _ = 1, 2 do
        local a, b = random_buffer(pick(elements)), random_buffer(pick(elements))
        local x, y = random_number(math.random(2) == 1), random_number(math.random(2) == 1)
        local way = pair:agrees(a, math.random(6) == 1 and a or b, x, y, 70)
        ways[way] = ways[way] + 1
    end
end

return function()
    for _, forms in ipairs { arithmetic, bitwise, comparisons, others } do
        for _, form in ipairs(forms) do test_edges(form) end
    end
    for _, form in ipairs(unary) do
        local pair = of_expression(form:format("x")):runs_compiled(1):runs_compiled(1.0)
        for _, x in ipairs(edges) do pair:agrees(x) end
    end
    test_close_quotients()
    test_stores()
    local ways = { compiled = 0, resumed = 0, plain = 0 }
    for _ = 1, tonumber(os.getenv("PROGRAMS") or 300) do test_random_program(ways) end
    assert(ways.compiled > ways.plain * 10 and ways.resumed > ways.plain * 10, "too few programs were compiled")
end
