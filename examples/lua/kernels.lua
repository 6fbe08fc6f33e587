-- The benchmark's kernels, which the tests run too. They are text, because LuaJIT cannot parse Lua 5.4's operators.
--
-- `args` has numbers, "n", and buffers as {type, least, greatest}, with n random elements or else `length`.
-- `luajit` is the kernel as one writes it for LuaJIT, where that differs.
local floats, singles = { "f64", -1, 1 }, { "f32", -1, 1 }
local bytes, samples, integers = { "u8", 0, 255 }, { "i16", -32768, 32767 }, { "i32", -1000000, 1000000 }

return {
    { name = "axpy", args = { floats, floats, 0.001, "n" }, source = [[
        return function(y, x, a, n)
            for i = 1, n do y[i] = y[i] + a * x[i] end
        end]] },
    { name = "dot", args = { floats, floats, "n" }, source = [[
        return function(x, y, n)
            local sum = 0
            for i = 1, n do sum = sum + x[i] * y[i] end
            return sum
        end]] },
    { name = "sum", args = { integers, "n" }, source = [[
        return function(x, n)
            local sum = 0
            for i = 1, n do sum = sum + x[i] end
            return sum
        end]] },
    { name = "range", args = { integers, "n" }, source = [[
        return function(x, n)
            local low, high = x[1], x[1]
            for i = 2, n do
                low, high = math.min(low, x[i]), math.max(high, x[i])
            end
            return high - low
        end]] },
    { name = "count", args = { bytes, 48, 57, "n" }, source = [[
        return function(text, first, last, n)
            local count = 0
            for i = 1, n do
                if text[i] >= first and text[i] <= last then count = count + 1 end
            end
            return count
        end]] },
    { name = "find", args = { { "u8", 1, 255 }, 0, "n" }, source = [[
        return function(text, byte, n)
            local i = 1
            while i <= n and text[i] ~= byte do i = i + 1 end
            return i
        end]] },
    { name = "smooth", args = { floats, floats, "n" }, source = [[
        return function(y, x, n)
            for i = 2, n - 1 do y[i] = 0.25 * x[i - 1] + 0.5 * x[i] + 0.25 * x[i + 1] end
        end]] },
    { name = "distance", args = { singles, singles, singles, "n" }, source = [[
        local sqrt = math.sqrt
        return function(d, x, y, n)
            for i = 1, n do d[i] = sqrt(x[i] ^ 2 + y[i] ^ 2) end
        end]] },
    { name = "polynomial", args = { floats, floats, "n" }, source = [[
        return function(y, x, n)
            for i = 1, n do
                local v = x[i]
                y[i] = 1 + v * (1 + v * (1 / 2 + v * (1 / 6 + v * (1 / 24 + v / 128))))
            end
        end]] },
    { name = "relu", args = { floats, floats, "n" }, source = [[
        return function(y, x, n)
            for i = 1, n do y[i] = math.max(x[i], 0) end
        end]] },
    { name = "mix", args = { samples, samples, samples, "n" }, source = [[
        return function(out, a, b, n)
            for i = 1, n do
                local v = a[i] + b[i]
                if v > 32767 then v = 32767 elseif v < -32768 then v = -32768 end
                out[i] = v
            end
        end]], luajit = [[
        return function(out, a, b, n)
            for i = 1, n do out[i] = math.max(math.min(a[i] + b[i], 32767), -32768) end
        end]] },
    { name = "quantize", args = { bytes, { "f32", 0, 1 }, "n" }, source = [[
        return function(out, x, n)
            for i = 1, n do out[i] = math.floor(x[i] * 255 + 0.5) end
        end]] },
    { name = "blend", args = { bytes, bytes, bytes, "n" }, source = [[
        return function(out, a, b, n)
            for i = 1, n do out[i] = (a[i] * 77 + b[i] * 179) // 256 end
        end]], luajit = [[
        local rshift = bit.rshift
        return function(out, a, b, n)
            for i = 1, n do out[i] = rshift(a[i] * 77 + b[i] * 179, 8) end
        end]] },
    { name = "scramble", args = { integers, integers, "n" }, source = [[
        return function(out, x, n)
            for i = 1, n do
                local v = x[i] & 0xffffffff
                v = v ~ (v >> 15)
                out[i] = v ~ (v << 7)
            end
        end]], luajit = [[
        local bxor, lshift, rshift = bit.bxor, bit.lshift, bit.rshift
        return function(out, x, n)
            for i = 1, n do
                local v = x[i]
                v = bxor(v, rshift(v, 15))
                out[i] = bxor(v, lshift(v, 7))
            end
        end]] },
    { name = "modulo", args = { integers, integers, 97, "n" }, source = [[
        return function(y, x, m, n)
            for i = 1, n do
                y[i] = x[i] % m
            end
        end]] },
    { name = "reverse", args = { floats, floats, "n" }, source = [[
        return function(y, x, n)
            for i = n, 1, -1 do y[n + 1 - i] = x[i] end
        end]] },
    { name = "prefix", args = { integers, { "i32", -100, 100 }, "n" }, source = [[
        return function(y, x, n)
            local sum = 0
            for i = 1, n do
                sum = sum + x[i]
                y[i] = sum
            end
        end]] },
    { name = "histogram", args = { { "i32", 0, 0, length = 256 }, bytes, "n" }, source = [[
        return function(counts, x, n)
            for i = 1, n do
                local k = x[i] + 1
                counts[k] = counts[k] + 1
            end
        end]] },
}
