-- What the interpreter finds when it takes over, and what is said of code that is not translated.
local segjit = require "segjit"
local compare = require "tests.compare"
local new, buffer = compare.new, compare.buffer

local function test_failed_guards()
    local floats = buffer("f64", { 1, 2, 1e300, 4, 0.5, 6 })
    new(function(out, x)
        local total = 0
        for i = 1, #x do
            out[i] = out[i] + 1
            total = total + math.max(0, math.floor(x[i]))
            out[i] = out[i] + total
        end
        return math.abs(math.ceil(total))
    end):runs_resumed(buffer("f64", 6), floats):runs_resumed(buffer("i32", 6), floats)

    new(function(out, x, by)
        for i = 1, #out do
            out[i] = i
            out[i] = x[x[i]] // (by - i)
        end
    end):runs_resumed(buffer("i8", 3), buffer("u8", { 3, 2, 1 }), 2):runs_resumed(buffer("f32", 6), floats, 9)
end

local function test_names_in_errors()
    local function failing(out, value, kind)
        local doubled = value
        for i = 1, 3 do out[i] = i end
        if kind == 1 then return doubled * 2 end
        if kind == 2 then return math.floor(value) end
        if kind == 3 then return math.flor(value) end -- luacheck: ignore 143
        if kind == 4 then return math.fmod(1, math.abs(0)) end
        if kind == 5 then error("here") end
        if kind == 6 then error("the caller", 2) end
        return value.field
    end
    local stripped = load(string.dump(failing, true), "stripped", "b", _ENV)
    for _, pair in ipairs { new(failing), new(stripped) } do
        for kind = 1, 7 do pair:runs_resumed(buffer("u8", 3), nil, kind) end
        pair:runs_compiled(buffer("u8", 3), 1.5, 1)
    end

    local stores = ("x[k] = k; k = k + 1\n"):rep(200) .. ("\n"):rep(300) .. "x[k] = 0"
    local long = compare.load("return function(x, k)\n" .. stores .. " end")
    for length = 0, 200 do long:runs_resumed(buffer("u8", length), 1) end
end

local function test_line_of_division_by_zero()
    new(function(x, k, zero)
        local sum = 1 // (k + 1)
        for i = 1, 3 do
            sum = sum + 6 % (k - i)
            if i == 2 then sum = sum + x[i] end
        end
        sum = math.abs(sum)
        return sum // zero
    end):runs_resumed(buffer("u8", 3), -1):runs_resumed(buffer("u8", 3), 2):runs_resumed(buffer("u8", 3), 3)
        :runs_resumed(buffer("u8", 3), 4, 0)

    new(function(x, zero)
        local sum = #x
        if zero == 0 then sum = 1e300 % 3 end
        return 1 // zero, sum
    end):runs_resumed(buffer("u8", 3), 0)
end

local function test_untranslated()
    local x = buffer("i32", { 5, 6, 7 })
    local rests = {
        "local t = { sum, a, math.abs(sum) } return #t, t[1], t[3]",
        "return a .. sum",
        "local function get() sum = sum + a return sum end return get(), get(), sum",
        "for k, v in ipairs { sum } do a = a + k * v end return a",
        "local done <close> = nil return sum, a",
        "return ('%d %d'):format(sum, a)",
        "return select(2, a, sum, math.abs(a))",
    }
    for _, rest in ipairs(rests) do
        compare.load("return function(x, a) local sum = 0 for i = 1, #x do sum = sum + x[i] end " .. rest .. " end")
            :runs_resumed(x, 4):says("goes on in Lua")
    end
    new(function(n) return { n } end):runs_plain(1):says("a table constructor")
    new(function(list) return list[1] end):runs_plain({ 1 }):runs_compiled(x):says("indexing other than of a buffer")

    local function variadic(...) return ... end
    assert(segjit.compile(variadic) == variadic and select(2, segjit.compile(variadic)):find("variable number"))
    assert(segjit.compile(print) == print and select(2, segjit.compile(print)):find("not a Lua function"))
    assert(not pcall(segjit.compile, 5) and not pcall(segjit.explain, print))
end

local function test_changing_inputs()
    local scale, round, settings = 2, math.floor, { bias = 1 }
    local pair = new(function(x) return round(x * scale) + settings.bias end):runs_compiled(1.3)
    scale = 0.5
    pair:runs_compiled(1.3)
    round, settings.bias = math.ceil, 2.5
    pair:runs_compiled(1.3)
    settings = setmetatable({}, { __index = function() return 7 end })
    pair:runs_plain(1.3)
    settings, round = { bias = 0 }, function() return 9 end
    pair:runs_plain(1.3)

    local globals = { math = { sqrt = math.sqrt }, gain = 3 }
    pair = new(load("return function(x) return gain * math.sqrt(x) end", "=globals", "t", globals)()):runs_compiled(2)
    globals.gain, globals.math.sqrt = 4, math.exp
    pair:runs_compiled(2)
    globals.math = nil
    pair:runs_plain(2)

    local total = 0
    local add = segjit.compile(function(n)
        for _ = 1, 2 do n = n + total + 1 end
        total = n
    end)
    add(1)
    add(1)
    assert(total == 9 and segjit.explain(add).resumptions == 2)
end

local function test_yield_and_recursion()
    local counter = coroutine.wrap(segjit.compile(function(n)
        for _ = 1, 3 do n = n * 2 end
        return coroutine.yield(n) + n, n
    end))
    assert(counter(1) == 8)
    assert(table.concat({ counter(2) }, " ") == "10 8")

    local factorial
    factorial = segjit.compile(function(n) return n < 2 and 1 or n * factorial(n - 1) end)
    assert(factorial(20) == 2432902008176640000)
end

local function test_buffers_and_finalizers()
    local x = segjit.buffer("i8", { 127, 128, -129, 3.0 })
    assert(#x == 4 and x[1] == 127 and x[2] == -128 and x[3] == 127 and x[4.0] == 3)
    assert(select(2, pcall(function() return x[5] end)):find("buffer index 5 is outside 1..4", 1, true))
    assert(select(2, pcall(function() x[1] = 0.5 end)):find("element 0.5 is not an integer", 1, true))
    assert(not pcall(segjit.buffer, "i128", 1) and not pcall(segjit.buffer, "u8", -1))
    assert(not pcall(segjit.buffer, "f64", math.maxinteger) and not pcall(segjit.set_option, "isa", "z80"))
    new(function(file) return file[1] end):runs_plain(io.stdout)

    -- The holder is finalized last, after its function and its buffer.
    local seen
    local holder = setmetatable({}, { __gc = function(self) seen = self.first(self.x) + self.also(self.x) end })
    local also = segjit.compile(function(b) return b[1] end)
    holder.first, holder.also, holder.x = segjit.compile(function(b) return b[1] end), also, segjit.buffer("u8", { 21 })
    assert(holder.first(holder.x) == 21)
    holder = nil -- luacheck: ignore 311
    collectgarbage()
    assert(seen == 42 and segjit.explain(also).plain_calls == 1)
end

return function()
    test_failed_guards()
    test_names_in_errors()
    test_line_of_division_by_zero()
    test_untranslated()
    test_changing_inputs()
    test_yield_and_recursion()
    test_buffers_and_finalizers()
end
