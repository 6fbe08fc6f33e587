std = "lua54"
max_line_length = 120
files["bench.lua"] = { std = "max" } -- LuaJIT runs it too
