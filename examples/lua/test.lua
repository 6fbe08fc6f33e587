-- lua5.4 test.lua [SUITE | OPTION=VALUE]...      SEED and PROGRAMS in the environment vary the random programs.
local segjit = require "segjit"
local compare = require "tests.compare"

local suites = {}
segjit.set_option("verify", "on")
for _, word in ipairs(arg) do
    if word:find("=") then segjit.set_option(word:match("(.-)=(.*)")) else suites[#suites + 1] = word end
end

local has_vectors = compare.new(function(x) for i = 1, #x do x[i] = 1 end end)
    :runs_compiled(compare.buffer("i32", 1)):remarks():find("vectorized,")
if not has_vectors then print("skipped: the checks that loops are vectorized") end

for _, suite in ipairs(#suites > 0 and suites or { "examples", "control", "resumption", "arithmetic" }) do
    math.randomseed(tonumber(os.getenv("SEED") or 1))
    compare.calls = 0
    require("tests." .. suite)(has_vectors)
    print(string.format("%s: compiled and plain Lua agree on %d calls", suite, compare.calls))
end
