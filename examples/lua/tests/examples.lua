-- The benchmark's kernels, at many lengths, and with each buffer too short, of another type, or shared.
local compare = require "tests.compare"

local function random_buffer(spec, n, element)
    local list, least, greatest = {}, spec[2], spec[3]
    for i = 1, spec.length or n do
        list[i] = spec[1]:find("f") and least + math.random() * (greatest - least) or math.random(least, greatest)
    end
    return compare.buffer(element or spec[1], list)
end

local function arguments(kernel, n)
    local args = {}
    for k, spec in ipairs(kernel.args) do
        args[k] = type(spec) == "table" and random_buffer(spec, n) or spec == "n" and n or spec
    end
    return args
end

local function agrees_with(pair, args, k, replacement)
    local changed = table.move(args, 1, #args, 1, {})
    changed[k] = replacement
    return pair:agrees(table.unpack(changed))
end

local scalar_kernels = { dot = true, histogram = true }

return function(has_vectors)
    for _, kernel in ipairs(require "kernels") do
        local pair = compare.load(kernel.source)
        for _, n in ipairs { 1, 2, 3, 7, 16, 33, 64, 65, 131, 520 } do
            pair:runs_compiled(table.unpack(arguments(kernel, n)))
        end
        if has_vectors and not scalar_kernels[kernel.name] then pair:says("vectorized,") end

        local args = arguments(kernel, 150)
        for k, spec in ipairs(kernel.args) do
            if type(spec) == "table" then
                for _, length in ipairs { 0, 1, 70, 148 } do
                    local short = random_buffer({ spec[1], spec[2], spec[3] }, length)
                    assert(agrees_with(pair, args, k, short) == "resumed", kernel.name)
                end
                agrees_with(pair, args, k, random_buffer(spec, 150, spec[1]:find("f") and "f32" or "f64"))
                agrees_with(pair, args, k, random_buffer({ "i8", -128, 127 }, 150))
                agrees_with(pair, args, k, args[1])
                agrees_with(pair, args, k, nil)
            else
                for _, odd in ipairs { 0, -1, 149.5, 151, math.maxinteger, math.mininteger, 0 / 0, "3", false } do
                    agrees_with(pair, args, k, odd)
                end
            end
        end
    end
end
