-- Loops, branches, and types that change.
local compare = require "tests.compare"
local new, buffer = compare.new, compare.buffer

local max, min = math.maxinteger, math.mininteger

-- The call of tostring leaves compiled code in the second iteration, so that Lua needs the count of those left.
local function test_for_bounds()
    local bounds = { 1, 3, -2, 9, max - 1, max, min, min + 2, 2.5, -0.5, 1e100, -math.huge, 2.0 ^ 63, 0 / 0 }
    local template = [[return function(first, last, step)
        local count, seen = 0, 0
        for i = first, last, %s do
            count, seen = count + 1, i
            if count == %d then seen = tostring(i) end
            if count == 12 then break end
            %s
        end
        return count, seen
    end]]
    for _, step in ipairs { "1", "-1", "3", "-4", "40000", "0", "0.5", "step" } do
        for _, variant in ipairs { { 0, "" }, { 2, "" }, { 2, "i = i * 0.5 seen = i" } } do
            local pair = compare.load(template:format(step, table.unpack(variant)))
            for _, first in ipairs(bounds) do
                for _, last in ipairs(bounds) do
                    for _, by in ipairs(step == "step" and { 2, -1, 0, max, min, -0.75, 0.0 } or { 1 }) do
                        pair:agrees(first, last, by)
                    end
                end
            end
        end
    end
end

local function test_logic()
    local pair = new(function(a, b)
        local either, both = a or b, a and b
        return either, both, not a, a == b, a ~= nil, b == true, a == "text", (a and 1 or 2.5)
    end)
    local values = table.pack(nil, false, true, 0, 0.0, "text")
    for j = 1, values.n do
        for k = 1, values.n do pair:agrees(values[j], values[k]) end
    end
    pair:runs_compiled(false, true):runs_compiled(nil, 0):runs_compiled(0, 0.0)
end

local function test_shapes()
    new(function(n)
        local steps = 0
        repeat
            n = n % 2 == 0 and n // 2 or 3 * n + 1
            steps = steps + 1
        until n == 1
        return steps
    end):runs_compiled(27):runs_compiled(27.0)

    new(function(sieve)
        local count = 0
        for i = 2, #sieve do
            if sieve[i] ~= 0 then goto continue end
            count = count + 1
            for j = i * i, #sieve, i do sieve[j] = 1 end
            ::continue::
        end
        return count
    end):runs_compiled(buffer("u8", 500))

    local list = {}
    for i = 1, 400 do list[i] = math.random(-9, 9) end
    new(function(c, a, n)
        for i = 0, n - 1 do
            for j = 1, n do
                local sum = 0
                for k = 1, n do sum = sum + a[i * n + k] * a[(k - 1) * n + j] end
                c[i * n + j] = sum
            end
        end
    end):runs_compiled(buffer("f32", 400), buffer("f64", list), 20)
        :runs_resumed(buffer("i32", 333), buffer("i8", list), 20)

    new(function(x)
        local best, at, is_odd = -1, nil, false
        for i = 1, #x do
            if x[i] > best then best, at = x[i], i end
            is_odd = not is_odd
        end
        return best, at, is_odd
    end):runs_compiled(buffer("f64", list)):runs_compiled(buffer("f64", { -5 })):runs_compiled(buffer("i16", list))

    new(function(from, to, rounds)
        for _ = 1, rounds do
            for i = 2, #from do to[i] = from[i] + from[i - 1] end
            from, to = to, from
        end
        return from
    end):runs_compiled(buffer("i32", list), buffer("i64", 400), 5)
        :runs_resumed(buffer("i32", list), buffer("i32", 9), 5)

    -- Each sum is now an integer, now a float.
    new(function(x)
        local gain, loss = 0, 0
        for i = 1, #x do gain, loss = math.max(gain + x[i], 0), math.min(loss + x[i], 0) end
        return gain, loss
    end):runs_compiled(buffer("f64", list))

    new(function() end):runs_compiled():runs_compiled(1, 2, 3)
end

return function()
    test_for_bounds()
    test_logic()
    test_shapes()
end
