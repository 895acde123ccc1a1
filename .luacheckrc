std = "lua54"
max_line_length = 120
-- The sandbox replaces these two.
files["lua/cudalab/boot.lua"] = { globals = { "_G" } }
