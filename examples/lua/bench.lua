-- Times compiled Lua against LuaJIT on unchecked FFI arrays, and against plain Lua on tables.
--   lua5.4 bench.lua [KERNEL | OPTION=VALUE]...
-- For each measurement of LuaJIT it runs: luajit bench.lua POSITION N
local kernels = require "kernels"
local unpack = table.unpack or unpack
local SIZES, BATCH_SECONDS, BATCHES, ROUNDS = { 1000, 30000 }, 0.0005, 20, 3

-- The same arguments in either VM, whose own generators differ.
local function make_arguments(kernel, n, new_array)
    local args, seed = {}, 1
    for k, spec in ipairs(kernel.args) do
        args[k] = spec == "n" and n or spec
        if type(spec) == "table" then
            local element, least, greatest = unpack(spec)
            args[k] = new_array(element, spec.length or n)
            for i = 1, spec.length or n do
                seed = seed * 48271 % 2147483647
                local offset = seed / 2147483647 * (greatest - least)
                args[k][i] = least + (element:find("f") and offset or math.floor(offset + 0.5))
            end
        end
    end
    return args
end

-- Of the result and the first buffer, after one call.
local function checksum(f, args, length)
    local sum = f(unpack(args)) or 0
    for i = 1, length do sum = sum + args[1][i] * (i % 7 + 1.0) end
    return string.format("%.12g", sum)
end

local function time_batch(f, calls, a, b, c, d)
    local start = os.clock()
    for _ = 1, calls do f(a, b, c, d) end
    return os.clock() - start
end

-- The least nanoseconds a call, and the checksum.
local function measure(f, kernel, n, new_array)
    local args = make_arguments(kernel, n, new_array)
    local sum, calls, best = checksum(f, args, kernel.args[1].length or n), 1, math.huge
    while time_batch(f, calls, unpack(args)) < BATCH_SECONDS or time_batch(f, calls, unpack(args)) < BATCH_SECONDS do
        calls = calls * 2
    end
    for _ = 1, BATCHES do best = math.min(best, time_batch(f, calls, unpack(args))) end
    return best / calls * 1e9, sum
end

if jit then
    local ffi = require "ffi"
    local c_types = { u8 = "uint8_t", i16 = "int16_t", i32 = "int32_t", f32 = "float", f64 = "double" }
    local kernel = kernels[tonumber(arg[1])]
    print(measure(assert(load(kernel.luajit or kernel.source))(), kernel, tonumber(arg[2]), function(element, length)
        return ffi.new(c_types[element] .. "[?]", length + 1)
    end))
    return
end

local segjit = require "segjit"

local function measure_luajit(position, n)
    local child = assert(io.popen(string.format("luajit bench.lua %d %d", position, n)))
    local time, sum = child:read("a"):match("(%S+)%s+(%S+)")
    assert(child:close())
    return tonumber(time), sum
end

local function race(position, n)
    local kernel = kernels[position]
    local plain = assert(load(kernel.source))()
    local compiled, ours, theirs = segjit.compile(plain), math.huge, math.huge
    for _ = 1, ROUNDS do
        local our_time, our_sum = measure(compiled, kernel, n, segjit.buffer)
        local their_time, their_sum = measure_luajit(position, n)
        assert(our_sum == their_sum, kernel.name .. " has another answer in LuaJIT")
        ours, theirs = math.min(ours, our_time), math.min(theirs, their_time)
    end
    return ours, theirs, (measure(plain, kernel, n, function() return {} end))
end

local chosen = {}
for _, word in ipairs(arg) do
    if word:find("=") then segjit.set_option(word:match("(.-)=(.*)")) else chosen[word] = true end
end

local count, luajit_logs, plain_logs, worst = 0, 0, 0, math.huge
print("kernel            n   segjit ns   LuaJIT ns      Lua ns   x LuaJIT    x Lua")
for position, kernel in ipairs(kernels) do
    for _, n in ipairs((chosen[kernel.name] or not next(chosen)) and SIZES or {}) do
        local ours, luajit, plain = race(position, n)
        print(string.format("%-12s %6d %11.0f %11.0f %11.0f %10.2f %8.1f",
            kernel.name, n, ours, luajit, plain, luajit / ours, plain / ours))
        count, worst = count + 1, math.min(worst, luajit / ours)
        luajit_logs, plain_logs = luajit_logs + math.log(luajit / ours), plain_logs + math.log(plain / ours)
    end
end
assert(count > 0, "there is no such kernel")
print(string.format("geometric mean: %.2fx LuaJIT (at worst %.2fx), %.1fx plain Lua",
    math.exp(luajit_logs / count), worst, math.exp(plain_logs / count)))
