local lab = require "cudalab"
local rules = require "cudalab.rules"

return lab.exercise {
  title = "Scale an array",
  -- The parameters of `solve`, in order. An array that is not const is an output.
  arguments = {
    { "const float* values", size = "n", fill = lab.uniform(-100, 100) },
    { "float* out", size = "n" },
    { "float factor", fill = lab.uniform(2, 5) },
    { "int n" },
  },
  cases = lab.sizes "n", -- awkward lengths, from 1 up
  -- The right answer. These arrays count from 0, as in CUDA.
  reference = function(x)
    for i = 0, x.n - 1 do x.out[i] = x.factor * x.values[i] end
  end,
  hints = {
    "With blocks of 256, which item should thread 5 of block 2 take?",
    "Its index is `blockIdx.x * blockDim.x + threadIdx.x`. A thread whose index is `n` or more must do nothing.",
  },
  -- Right numbers are not enough: the learner's own kernel must move these many bytes, with many threads.
  rules = { rules.own_kernel "4 * n" },
  -- Edits to the solution, and the finding that `cudalab author verify` must see for each.
  wrong = {
    { name = "no guard", edits = { { "if (i < n) ", "" } }, finding = "out-of-bounds" },
  },
  benchmark = { cases = { { n = 1 << 26 }, { n = 1 << 22 } }, bytes = "8 * n" },
}
