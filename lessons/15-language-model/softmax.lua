local coverage = require "cudalab.coverage"
local lab = require "cudalab"
local rules = require "cudalab.rules"

local STARTER = "../../kernels/15-language-model/softmax.cu"
local TWO_READS = "softmax.two-reads.cu"
local BYTES = "4 * rows * cols"
local MASKED = -math.huge
local ONE_READ = "Let each thread find its own top and its own total in one read, and merge those summaries."
local SIDE_BY_SIDE = "Give neighbouring threads neighbouring items: a thread's next item is a whole block further on."
local RESCALED = "a.total * __expf(a.top - top) + b.total * __expf(b.top - top)"
local PADDING = "make_float4(-INFINITY, -INFINITY, -INFINITY, -INFINITY)"
local SCALE = "__expf(mine.top - row.top) / row.total"
local RUNNING_TOP = {
  { "for (float4 v : held) mine.top = fmaxf(mine.top, fmaxf(fmaxf(v.x, v.y), fmaxf(v.z, v.w)));\n#pragma unroll", "" },
  { "for (float4& e : held) {", "for (float4 v : held) {" },
  { "e = exp_from(mine.top, e);",
    "float top = fmaxf(mine.top, fmaxf(fmaxf(v.x, v.y), fmaxf(v.z, v.w)));\n    float4 e = exp_from(top, v);" },
  { "mine.total += e.x + e.y + e.z + e.w;",
    "mine = {top, mine.total * __expf(mine.top - top) + (e.x + e.y + e.z + e.w)};" },
  { SCALE, "1 / row.total" }, { "float4 e = held[k];", "float4 e = exp_from(row.top, held[k]);" },
}

-- Logits that are masked except where `is_allowed(row, col, cols)`.
local function masked_but(is_allowed)
  return lab.computed(function(logits, x)
    for i = 0, x.rows * x.cols - 1 do
      logits[i] = is_allowed(i // x.cols, i % x.cols, x.cols) and 8 * math.random() - 4 or MASKED
    end
  end)
end

local function top_of(x, row)
  local top, logits = MASKED, x.logits
  for i = row * x.cols, (row + 1) * x.cols - 1 do top = math.max(top, logits[i]) end
  return top
end

-- If a row's shares are all wrong by one factor, that factor.
local function common_factor(miss, cols)
  local first, sum = miss.first - miss.first % cols, 0
  for i = first, first + cols - 1 do sum = sum + miss.got[i] end
  return miss.matches(function(i) return i >= first and i < first + cols and sum * miss.expected[i] or nil end) and sum
end

return lab.exercise {
  title = "A long row in one read",
  arguments = {
    { "const float* logits", size = "rows * cols", columns = "cols", fill = lab.uniform(-8, 8) },
    { "float* shares", size = "rows * cols", columns = "cols" },
    { "int rows" },
    { "int cols" },
  },
  cases = {
    { rows = 1, cols = 4 }, { rows = 2, cols = 12 }, { rows = 3, cols = 132 },
    { rows = 2, cols = 260, logits = lab.uniform(990, 1000), note = "logits near 1000" },
    { rows = 2, cols = 268, logits = lab.uniform(-1000, -990), note = "logits near -1000" },
    { rows = 1, cols = 4100, logits = lab.uniform(-1000, 1000), note = "logits far apart" },
    { rows = 2, cols = 4104, note = "all but one masked",
      logits = masked_but(function(row, col, cols) return col == row * (cols - 1) end) },
    { rows = 1, cols = 8300, note = "the first half masked",
      logits = masked_but(function(_, col, cols) return col >= cols // 2 end) },
    { rows = 1, cols = 9004, logits = lab.ramp(-450, 0.1), note = "rising logits" },
    { rows = 1, cols = 49148, logits = masked_but(function(_, col) return col % 3 > 0 end), note = "a third masked" },
    { rows = 2, cols = 49152, observe = true }, { rows = 35, cols = 1028, gpu_only = true },
  },
  reference = function(x)
    local logits, shares = x.logits, x.shares
    for row = 0, x.rows - 1 do
      local first, last, top, total = row * x.cols, (row + 1) * x.cols - 1, top_of(x, row), 0
      for i = first, last do total = total + math.exp(logits[i] - top) end
      for i = first, last do shares[i] = math.exp(logits[i] - top) / total end
    end
  end,
  -- A float near 1000 is rounded by up to 3e-5, and an error in an exponent is a relative error in the share.
  tolerance = { absolute = 1e-30, relative = 3e-4 },
  hints = {
    "Two threads measured their totals from tops of 2 and 4. By what must the first total be multiplied, before the "
      .. "two can be added? What does your formula give if both tops are minus infinity?",
    "`merge` takes the larger top, and multiplies each total by `exp(its top - the larger top)`. Start each thread "
      .. "from `{-FLT_MAX, 0}`, merge in its logits, and call `block_merge` once. For one read, first load the "
      .. "thread's 12 `float4`s into an array, with minus infinity past the end of the row.",
    [[
```cpp
float4 held[12];
/* load float4 number k * THREADS + threadIdx.x, or four times -INFINITY */
Summary mine = {-FLT_MAX, 0.0f};
/* raise mine.top to the largest logit in `held` */
/* replace each logit with __expf(logit - mine.top), and add that to mine.total */
Summary row = block_merge(mine);
float scale = /* what moves an exponential from mine.top to row.top */ / row.total;
/* store each exponential times `scale`, for the places that are in the row */
```]],
  },
  rules = {
    rules.own_kernel(BYTES),
    coverage.read_with_copies_at_most("logits", BYTES, 2.5, ONE_READ),
    coverage.written_at_most("shares", BYTES, 1.5, "Store nothing until the row's total is known. " .. ONE_READ),
    rules.coalesced("load", SIDE_BY_SIDE), rules.coalesced("store", SIDE_BY_SIDE),
  },
  advice = {
    ["out-of-bounds"] = "A row has `cols / 4` `float4`s, and an index into them counts in fours. Test each place "
      .. "before you load it, and again before you store it.",
  },
  diagnoses = {
    function(run)
      local x, miss = run.input, run.miss
      local top = top_of(x, miss.first // x.cols)
      if miss.unwritten > 0 then return end
      if top < -100 then
        return "Every logit here is far below zero. A top that starts at 0, or a spare place that holds 0, is then "
          .. "larger than them all. Start from `-FLT_MAX`, and fill spare places with `-INFINITY`."
      elseif miss.nans > 0 and top > 88 then
        return "`exp` overflows above 88. Subtract a top from every logit, and move totals only to the larger top."
      elseif miss.nans > 0 then
        return "Some thread had no logits, or only masked ones, and minus infinity less itself is NaN. Start each top "
          .. "at `-FLT_MAX`, or test for that case."
      end
      local factor = common_factor(miss, x.cols)
      if factor then
        return ("The shares are in the right proportions, but add up to %.4g, so the total is wrong. Move both "
          .. "totals to the larger top before you add them, and fill spare places with `-INFINITY`."):format(factor)
      end
      return "The shares of one row are not in the right proportions. Each must be measured from the whole row's top, "
        .. "and not from its own thread's."
    end,
  },
  wrong = {
    { name = "totals added as they are", edits = { { RESCALED, "a.total + b.total" } },
      finding = "wrong-result", says = "the total is wrong" },
    { name = "tops from minus infinity", edits = { { "{-FLT_MAX, 0.0f}", "{-INFINITY, 0.0f}" } },
      finding = "wrong-result", says = "only masked ones" },
    { name = "tops from zero", edits = { { "{-FLT_MAX, 0.0f}", "{0.0f, 0.0f}" } },
      finding = "wrong-result", says = "far below zero" },
    { name = "zeros past the end", edits = { { PADDING, "float4{}" } },
      finding = "wrong-result", says = "spare places" },
    { name = "each thread's own top", edits = { { SCALE, "1 / row.total" } },
      finding = "wrong-result", says = "the whole row's top" },
    { name = "no care for masks", file = TWO_READS, edits = { { "if (top == -INFINITY) continue;", "" } },
      finding = "wrong-result", says = "only masked ones" },
    { name = "three reads", file = STARTER, finding = "technique", says = "about 3 times" },
    { name = "exponentials parked in the output", file = STARTER, finding = "technique", says = "written about 2",
      edits = {
        { "total += __expf", "total += out[i] = __expf" }, { "__expf(in[i] - top) * scale", "out[i] * scale" },
      } },
  },
  honest = {
    { name = "two reads, and a test for masks", file = TWO_READS },
    { name = "a running top", edits = RUNNING_TOP },
    { name = "a logit at a time", file = STARTER, edits = {
      { "return {fmaxf(a.top, b.top), a.total + b.total};",
        "float top = fmaxf(a.top, b.top);\n  return {top, " .. RESCALED .. "};" },
      { "float top = -INFINITY, total = 0;", "Summary row = {-FLT_MAX, 0.0f};" },
      { "top = fmaxf(top, in[i]);", "row = merge(row, {in[i], 1.0f});" },
      { "top = block_merge({top, 0.0f}).top;", "row = block_merge(row);" },
      { "for (int i = threadIdx.x; i < cols; i += THREADS) total += __expf(in[i] - top);", "" },
      { "total = block_merge({top, total}).total;", "float top = row.top, total = row.total;" },
    } },
  },
  benchmark = {
    cases = { { rows = 4096, cols = 49152 }, { rows = 1024, cols = 49152 } },
    bytes = "8 * rows * cols",
    baselines = {
      lab.rung("three reads", STARTER), lab.rung("two reads", TWO_READS), lab.variant("a running top", RUNNING_TOP),
    },
  },
}
