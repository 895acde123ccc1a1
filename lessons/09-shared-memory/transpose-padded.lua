local lab = require "cudalab"
local rules = require "cudalab.rules"

local UNPADDED = { "[TILE + 1]", "[TILE]" }
local ALONG_A_ROW = "Let `threadIdx.x` run along a row of `%s`, and do the turning inside the tile."

return lab.exercise {
  title = "Banks, and one spare column",
  arguments = {
    { "const float* in", size = "rows * cols", columns = "cols", fill = lab.uniform(-100, 100) },
    { "float* out", size = "rows * cols", columns = "rows" },
    { "int rows" },
    { "int cols" },
  },
  cases = {
    { rows = 1, cols = 1 }, { rows = 2, cols = 3 }, { rows = 1, cols = 70 }, { rows = 70, cols = 1 },
    { rows = 31, cols = 33 }, { rows = 32, cols = 32 }, { rows = 33, cols = 31 }, { rows = 97, cols = 65 },
    { rows = 128, cols = 256, observe = true }, { rows = 509, cols = 1031, gpu_only = true },
  },
  reference = function(x)
    local from, to = x["in"], x.out
    for row = 0, x.rows - 1 do
      for col = 0, x.cols - 1 do to[col * x.rows + row] = from[row * x.cols + col] end
    end
  end,
  hints = {
    "The threads of a warp differ in `x` and share `y`. How many words apart are their addresses in "
      .. "`tile[y][x]`? And in `tile[x][y]`?",
    "Going down a column steps by the length of a row. A length of 32 lands in the same bank every time, and "
      .. "any odd length visits them all. Nothing says that a row must be used to its end.",
    "Only the declaration changes:\n\n```cpp\n__shared__ float tile[TILE][/* a little more than TILE */];\n```",
  },
  rules = {
    rules.own_kernel "4 * rows * cols",
    rules.through_shared("4 * rows * cols", "Read a tile of `in` into shared memory, and write `out` from there."),
    rules.coalesced("load", ALONG_A_ROW:format "in"),
    rules.coalesced("store", ALONG_A_ROW:format "out"),
    rules.no_bank_conflicts "Lay the tile out so that the 32 floats a warp uses together lie in 32 different banks.",
  },
  diagnoses = {
    function(run)
      local x = run.input
      if run.miss.matches(function(i) return x["in"][i] end) then
        return "`out` is a plain copy of `in`. The tile must be written by rows and read by columns."
      elseif run.miss.matches(function(i) return x["in"][i % x.cols * x.rows + i // x.cols] end) then
        return "`rows` and `cols` are swapped. A row of `in` has `cols` floats, and a row of `out` has `rows`."
      end
    end,
  },
  wrong = {
    { name = "two spare columns", edits = { { "TILE + 1]", "TILE + 2]" } },
      finding = "technique", says = "2.0 passes" },
    { name = "a spare row", edits = { { "[TILE][TILE + 1]", "[TILE + 1][TILE]" } },
      finding = "technique", says = "32.0 passes" },
    { name = "no barrier", edits = { { "__syncthreads();", "" } }, finding = "race" },
    { name = "rows and columns swapped", edits = { { "(in, out, rows, cols);", "(in, out, cols, rows);" } },
      finding = "wrong-result", says = "are swapped" },
    { name = "turning in global memory", finding = "technique", says = "stores are not coalesced", edits = { {
      "if (left + y < cols && top + x < rows) out[size_t(left + y) * rows + top + x] = tile[x][y];",
      "if (left + x < cols && top + y < rows) out[size_t(left + x) * rows + top + y] = tile[y][x];",
    } } },
  },
  honest = {
    { name = "a swizzle",
      edits = { UNPADDED, { "tile[y][x]", "tile[y][x ^ y]" }, { "tile[x][y]", "tile[x][y ^ x]" } } },
    { name = "a thread for each float", edits = { { "BLOCK_ROWS = 4", "BLOCK_ROWS = 32" } } },
  },
  benchmark = {
    cases = { { rows = 8192, cols = 8192 }, { rows = 4096, cols = 4096 } },
    bytes = "8 * rows * cols",
    baselines = {
      lab.cpu "transpose-padded.cpu.cpp",
      lab.variant("unpadded tile", { UNPADDED }),
      lab.library("cublasSgeam", "transpose-padded.cublas.cu"),
    },
  },
}
