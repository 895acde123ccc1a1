local lab = require "cudalab"
local decoding = require "cudalab.decoding"
local observed = require "cudalab.observed"
local rules = require "cudalab.rules"

local STARTER = "../../kernels/15-language-model/gemv-int4.cu"
local BAND, GROUP = 4, 64
local SHIFTS = { 0, 16, 4, 20, 8, 24, 12, 28 } -- where each of a word's columns has its code
local MOST_INSTRUCTIONS = 2
local OFFSET, HIGH_OFFSET = "(1024 + 8)", "(-(64 + 8))"
local LOW = "half2 low = __hsub2(over_1024(word, 0x000f000f), offset);"
local HIGH = "half2 high = __hfma2(over_1024(word, 0x00f000f0), sixteenth, high_offset);"
local RESULT = "__half2float(sum.x + sum.y)"
local SCALED = "__half2float(scale.of_row[r]) * dot_word(words.of_row[r], inputs)"

-- A row's result, if column k of each word has the weight `unpack(word, k)` times its scale.
local function row_sum(x, row, unpack)
  local codes, scales, vector, packs, sum = x.codes, x.scales, x.x, x.cols // 8, 0
  for pack = 0, packs - 1 do
    local place, part = row // BAND * packs + pack, 0
    local word = math.tointeger(codes[place * BAND + row % BAND])
    for k = 0, 7 do part = part + unpack(word, k) * vector[8 * pack + k] end
    sum = sum + part * scales[place // (GROUP // 8) * BAND + row % BAND]
  end
  return sum
end

local function level(word, k) return (word >> SHIFTS[k + 1] & 15) - 8 end

local function with_high_codes_undivided(word, k)
  return k // 2 % 2 == 0 and level(word, k) or 16 * level(word, k) + 120
end

-- One group of a row is all -7 and the next is all 7, apart from a few 6s, so huge sums nearly cancel.
local function cancelling_codes(codes)
  for i = 0, #codes - 1 do
    local is_negative = i // (BAND * GROUP // 8) % 2 == 0
    codes[i] = is_negative and 0x11111111 or 0xffffffff - (i % 5 == 0 and 1 << SHIFTS[math.random(8)] or 0)
  end
end

-- Only the unpacking is judged, so an answer may multiply in halves or in floats.
local function cheap_unpacking(run)
  local each = 32 * observed.total(run.launches, "integer") / (run.input.rows * run.input.cols)
  if each > MOST_INSTRUCTIONS then
    return ("Unpacking took %.1f integer instructions for each weight, and the task allows %d."):format(
      each, MOST_INSTRUCTIONS), "Let one mask take two codes at once into the bits of a `half2`, and remove the offset "
      .. "from both with `__hsub2`.",
      observed.worst_line(run.launches, function(counts) return observed.total({ counts }, "integer") end)
  end
end

return lab.exercise {
  title = "Four bits a weight",
  arguments = {
    { "const unsigned* codes", size = "rows * cols // 8", fill = lab.integers(0, 0xffffffff) },
    { "const half* scales", size = "rows * cols // 64", fill = lab.uniform(1 / 64, 1 / 8) },
    { "const half* x", size = "cols", fill = lab.uniform(-1, 1) },
    { "half* y", size = "rows" },
    { "int rows" },
    { "int cols" },
  },
  -- gemv-int4.halves.cu needs every case to have a different shape.
  cases = {
    { rows = 4, cols = 64 }, { rows = 8, cols = 128 },
    { rows = 4, cols = 256, largest = 960, note = "sums too large for a half",
      codes = lab.computed(cancelling_codes), scales = lab.constant(2), x = lab.constant(960) },
    { rows = 20, cols = 320 }, { rows = 36, cols = 576 }, { rows = 12, cols = 1536 },
    { rows = 16, cols = 16384, observe = true }, { rows = 8204, cols = 64, gpu_only = true },
  },
  reference = function(x)
    for row = 0, x.rows - 1 do x.y[row] = row_sum(x, row, level) end
  end,
  -- Each word's sum may be rounded to a half several times, and those errors go both ways. The large case's sums are
  -- exact in halves.
  tolerance = { absolute = "2 ^ -10 * (2 + sqrt(cols))" },
  hints = {
    "Which two codes does `word & 0x000f000f` keep, and which two columns are they for? What must you do to the word "
      .. "to get the next two?",
    "`0x6400` is the half 1024, so `0x6400 | code` is 1024 + code. Do that to both ends of a word at once, read the "
      .. "bits as a `half2`, and subtract 1032 from both. One `__hfma2` multiplies that pair by the matching pair of "
      .. "`x`. After four pairs, add the two halves of the sum.",
    [[
```cpp
half2 sum = {};
for (int k = 0; k < 4; k++) {
  half2 pair = as_half2(and_or(word >> /* ... */, 0x000f000f, /* 1024, twice */));
  pair = __hsub2(pair, __float2half2_rn(/* ... */));
  sum = __hfma2(pair, as_half2(x.pair[k]), sum);
}
return /* both halves of sum, as a float */;
```]],
  },
  rules = {
    rules.own_kernel "rows * cols / 2",
    decoding.streamed("codes", "Let neighbouring lanes load neighbouring `Codes`, as the starter does."),
    cheap_unpacking, decoding.only_launches,
  },
  diagnoses = {
    decoding.rows_not_reached,
    function(run)
      local x = run.input
      -- A slip that makes the weights larger makes their rounding errors larger too.
      local function unpacked_as(unpack, largest_weight)
        return run.miss.matches(function(row) return row < 8 and row_sum(x, row, unpack) or nil end, largest_weight / 8)
      end
      if x.largest and decoding.overflowed(run.miss) then
        return "A word's sum fits in a half here, but not after it is scaled or added to others. Convert each word's "
          .. "sum to a float first."
      elseif unpacked_as(function(word, k) return level(word, k) + 8 end, 15) then
        return "The codes were used as 0 to 15. A weight is `code - 8` times its scale, so subtract 1024 + 8."
      elseif unpacked_as(function(word, k) return k % 2 == 0 and level(word, k) or 0 end, 8) then
        return "Only the even columns were counted. A `half2` holds two sums, so add its `x` and its `y`."
      elseif unpacked_as(function(word, k) return k % 2 == 0 and level(word, k) or -1032 end, 1032) then
        return "Only the low half of each pair was made. The mask and the bits of 1024 are needed at both ends of the "
          .. "word, as in `0x000f000f`."
      elseif unpacked_as(with_high_codes_undivided, 232) then
        return "The codes under the mask `0x00f000f0` counted 16 times over. Divide those pairs by 16, which also "
          .. "turns their 1024 into 64."
      elseif x.cols == GROUP and run.miss.unwritten == 0 then
        return "Shifted down by `4 * k` bits, a word has the codes for `x.pair[k]` under the mask `0x000f000f`. Remove "
          .. "the offset before you multiply: a half cannot hold `(1024 + code) * x` precisely enough."
      elseif run.miss.unwritten == 0 then
        return "Rows of one group were right. Check that each word meets the scale of its own row and group."
      end
    end,
  },
  wrong = {
    { name = "codes from 0 to 15", edits = { { OFFSET, "(1024)" }, { HIGH_OFFSET, "(-64)" } },
      finding = "wrong-result", says = "subtract 1024 + 8" },
    { name = "one half of the sum", edits = { { RESULT, "__half2float(sum.x)" } },
      finding = "wrong-result", says = "even columns" },
    { name = "high codes left 16 times too large", finding = "wrong-result", says = "16 times over",
      edits = { { HIGH, "half2 high = __hsub2(over_1024(word, 0x00f000f0), offset);" } } },
    { name = "only the low half of a pair", finding = "wrong-result", says = "both ends", edits = {
      { LOW, "half2 low = __hsub2(as_half2((word & 15) | 0x6400), offset);" },
      { HIGH, "half2 high = __hsub2(as_half2((word >> 4 & 15) | 0x6400), offset);" },
    } },
    { name = "the wrong shift", edits = { { "word >>= 8", "word >>= 4" } },
      finding = "wrong-result", says = "Shifted down" },
    { name = "the offset removed after the product", finding = "wrong-result", says = "before you multiply", edits = {
      { LOW, "half2 low = over_1024(word, 0x000f000f);" },
      { "sum = __hfma2(high,", "sum = __hfma2(-offset, as_half2(x.pair[k]), sum);\n    sum = __hfma2(high," },
    } },
    { name = "scaled in half", finding = "wrong-result", says = "to a float first",
      edits = { { SCALED, "float(scale.of_row[r] * half(dot_word(words.of_row[r], inputs)))" } } },
    { name = "the first scales for the whole row", edits = { { ", scales += 32 / GROUP", "" } },
      finding = "wrong-result", says = "its own row and group" },
    { name = "pairs made by conversion", finding = "technique", says = "instructions for each weight", edits = {
      { LOW, "half2 low = __floats2half2_rn(int(word & 15) - 8, int(word >> 16 & 15) - 8);" },
      { HIGH, "half2 high = __floats2half2_rn(int(word >> 4 & 15) - 8, int(word >> 20 & 15) - 8);" },
    } },
  },
  honest = {
    { name = "a shift for each pair, in plain C++", edits = {
      { HIGH, "half2 high = __hsub2(over_1024(word >> 4, 0x000f000f), offset);" },
      { "and_or(word, mask, 0x64006400)", "(word & mask) | 0x64006400" },
      { RESULT, "__low2float(sum) + __high2float(sum)" }, { "UNROLL = 4", "UNROLL = 1" },
    } },
    { name = "pairs unpacked, and multiplied in floats", file = STARTER, edits = {
      { "int even = (word >> (4 * k)) & 15, odd = (word >> (4 * k + 16)) & 15;",
        "half2 pair = as_half2(and_or(word >> (4 * k), 0x000f000f, 0x64006400)) - __float2half2_rn(1032);" },
      { "float(even - 8)", "float(pair.x)" }, { "float(odd - 8)", "float(pair.y)" },
    } },
    { name = "codes in the bits of floats", file = STARTER, edits = {
      { "int even = (word >> (4 * k)) & 15, odd = (word >> (4 * k + 16)) & 15;",
        "unsigned mask = 15 << (4 * k), unit = (150 - 4 * k) << 23;\n    float offset = (1 << (23 - 4 * k)) + 8;" },
      { "float(even - 8)", "(__uint_as_float(and_or(word, mask, unit)) - offset)" },
      { "float(odd - 8)", "(__uint_as_float(and_or(word >> 16, mask, unit)) - offset)" },
    } },
  },
  benchmark = {
    cases = { { rows = 128256, cols = 4096 }, { rows = 32000, cols = 4096 } },
    bytes = "rows * cols / 2 + 2 * (rows * cols / 64 + rows + cols)",
    flops = "2 * rows * cols",
    baselines = { lab.rung("a code at a time", STARTER), lab.rung("gemv, in halves", "gemv-int4.halves.cu") },
  },
}
