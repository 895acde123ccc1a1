std = "lua54"
max_line_length = 120
exclude_files = { "build", ".carry" }
-- The sandbox replaces these two.
files["lua/cudalab/boot.lua"] = { globals = { "_G" } }
