local segjit = require "segjit"

local axpy = segjit.compile(function(y, x, a, n)
    for i = 1, n do
        y[i] = y[i] + a * x[i]
    end
end)

local x, y = segjit.buffer("f64", { 1, 2, 3, 4 }), segjit.buffer("f64", 4)
axpy(y, x, 0.5, 4)
print(y[4])                      --> 2.0
print(pcall(axpy, y, x, 0.5, 5)) --> false   demo.lua:5: buffer index 5 is outside 1..4
print(y[4])                      --> 4.0, as plain Lua leaves it
print(table.concat(segjit.explain(axpy)[1].remarks, "\n"))
