local lab = require "cudalab"
local observed = require "cudalab.observed"
local rules = require "cudalab.rules"

local YEARS = 16
-- Room for a loop that is not unrolled, and far below what one powf for each year takes.
local MOST_INSTRUCTIONS = 200
local HORNER = "for (int year = YEARS; year >= 1; year--) sum = sum * d + year;\n  sum *= d;"
local EACH_YEAR = "for (int year = 1; year <= YEARS; year++) "
local WITH_POWF = { { HORNER, EACH_YEAR .. "sum += year * powf(d, year);" } }

local function little_arithmetic(run)
  local each = observed.total(run.launches, "active_lanes") / run.input.n
  if each > MOST_INSTRUCTIONS then
    return ("The kernel runs about %.0f instructions for each item, and moves 8 bytes."):format(each),
      "A general power costs dozens of instructions, or more. Each power here is one multiplication from the last."
  end
end

local function single_precision(run)
  if observed.total(run.launches, "double") == 0 then return end
  return "The kernel still does arithmetic in `double`, which most cards do many times more slowly than `float`.",
    "Make the variables `float`, and the constants too: `1.0` is a `double`, and `1.0f` is a `float`.",
    (observed.worst_line(run.launches, function(line) return observed.total({ line }, "double") end))
end

return lab.exercise {
  title = "What limits this kernel?",
  arguments = {
    { "const float* discount", size = "n", fill = lab.uniform(0.5, 1) },
    { "float* value", size = "n" },
    { "int n" },
  },
  cases = lab.sizes("n", 4099, 100003),
  reference = function(x)
    for i = 0, x.n - 1 do
      local d, sum = x.discount[i], 0
      for year = YEARS, 1, -1 do sum = (sum + year) * d end
      x.value[i] = sum
    end
  end,
  tolerance = { relative = 1e-5 }, -- the five digits that the task asks for
  hints = {
    "If you already have `d` to the power 5, what does the power 6 cost? How many digits does `value` keep?",
    "The kernel is under the flat roof, so only less arithmetic helps. Carry the power along from one year to the "
      .. "next instead of calling `pow`, and keep every variable and constant a `float`.",
    [[
```cpp
float d = discount[i], power = 1.0f, sum = 0.0f;
for (int year = 1; year <= YEARS; year++) {
  power *= /* ... */;
  sum += /* ... */;
}
```]],
  },
  rules = { rules.own_kernel "4 * n", little_arithmetic, single_precision },
  diagnoses = {
    function(run)
      local x, miss = run.input, run.miss
      if miss.matches(function(i) return miss.expected[i] / x.discount[i] end) then
        return "Every term is one power of `d` short. The first payment is worth `1 * d`, not 1."
      elseif miss.matches(function(i) return miss.expected[i] - YEARS * x.discount[i] ^ YEARS end) then
        return "The last year is missing. The years run from 1 to 16, both included."
      end
    end,
  },
  wrong = {
    { name = "a power short", edits = { { "sum *= d;", "" } }, finding = "wrong-result", says = "one power" },
    { name = "powf for pow", edits = WITH_POWF, finding = "technique", says = "instructions for each item" },
    { name = "a sum in double", edits = { { "float sum", "double sum" } },
      finding = "technique", says = "in `double`" },
  },
  honest = {
    { name = "a running power, not unrolled", edits = { {
      HORNER, "float power = 1.0f;\n#pragma unroll 1\n  " .. EACH_YEAR .. "sum += year * (power *= d);",
    } } },
  },
  benchmark = {
    cases = { { n = 1 << 25 }, { n = 1 << 23 } },
    bytes = "8 * n",
    flops = "2 * 16 * n",
    baselines = { lab.cpu "roofline.cpu.cpp", lab.variant("powf for each year", WITH_POWF) },
  },
}
