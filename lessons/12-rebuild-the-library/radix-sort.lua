local lab = require "cudalab"
local observed = require "cudalab.observed"
local rules = require "cudalab.rules"

local UNSTAGED = {
  { "sorted[tally[warp][digit_of(keys[k], shift)] + ranks[k]] = keys[k];", [=[{
      int digit = digit_of(keys[k], shift), i = tally[warp][digit] + ranks[k];
      if (tile + i < end) to[i + jump[digit]] = keys[k];
    }]=] },
  { "if (tile + i < end) to[i + jump[digit_of(sorted[i], shift)]] = sorted[i];", "" },
}

local function moved_by_digits(run)
  local function both(count)
    return observed.buffer(observed.own(run), "keys", count) + observed.buffer(observed.own(run), "spare", count)
  end
  local stored = both "bytes_written" / 4
  if stored < run.input.n then
    return "No kernel of yours moved the keys.", "Write the scatter yourself. A library may scan the counts."
  elseif stored > 9 * run.input.n then
    return ("Each key was moved %.0f times."):format(stored / run.input.n),
      "Sort by at least four bits in each pass, and move each key once in a pass."
  elseif stored < 8 * both "store_requests" then
    return ("When a warp stored keys, only %.1f of its 32 lanes took part."):format(stored / both "store_requests"),
      "Give each thread a key, and let it work out that key's place from its rank."
  end
end

return lab.exercise {
  title = "Sorting without comparing",
  arguments = {
    { "unsigned* keys", size = "n", fill = lab.integers(0, 0xffffffff) },
    { "int n" },
    { "unsigned* spare", size = "n", scratch = true },
    { "int* table", size = 256 * 1025, scratch = true },
  },
  cases = {
    { n = 1 }, { n = 33 }, { n = 257 },
    { n = 1000, keys = lab.integers(0xfffffffd, 0xffffffff), note = "only the three largest keys" },
    { n = 4097, keys = lab.integers(0, 999), note = "small keys" },
    { n = 20011 }, { n = 100003, gpu_only = true },
  },
  reference = function(x)
    local sorted = {}
    for i = 0, x.n - 1 do sorted[i + 1] = x.keys[i] end
    table.sort(sorted)
    for i = 0, x.n - 1 do x.keys[i] = sorted[i + 1] end
  end,
  hints = {
    "Take 256 keys, one for each thread. Which keys must end up between `next[digit]` and yours? Which of "
      .. "those are in your warp, and which in other warps?",
    "A key's place is `next[digit]`, plus the keys with that digit in earlier warps, plus those in lower lanes "
      .. "of its own warp. Ballots give the last. For the middle one, let each warp write its counts to its own "
      .. "row of a shared `tally[WARPS][DIGITS]`, and let thread `d` run down column `d`. A thread with no key "
      .. "must still vote; the largest key makes harmless padding.",
    [=[
```cpp
for (int first = begin; first < end; first += THREADS) {
  // thread d clears column d of tally; barrier
  unsigned peers = /* lanes with my digit */;
  int lower = __popc(peers & ((1u << lane) - 1));
  if (lower == 0) tally[warp][digit] = __popc(peers);
  // barrier; thread d turns column d into places, from next[d] on,
  // and moves next[d] past them; barrier
  if (first + threadIdx.x < end) to[tally[warp][digit] + lower] = key;
  // barrier
}
```]=],
  },
  rules = { rules.own_kernel "4 * n", moved_by_digits },
  diagnoses = {
    function(run)
      local got = run.miss.got
      for i = 1, #got - 1 do
        if got[i] >> 24 < got[i - 1] >> 24 then return end
      end
      for i = 1, #got - 1 do
        if got[i] < got[i - 1] then
          return "The keys are in order of their top byte, but the earlier passes' work has been undone. A pass "
            .. "must be stable: keys with the same digit keep their order. `atomicAdd` promises no order."
        end
      end
    end,
  },
  wrong = {
    { name = "ranks from the wrong end", finding = "wrong-result", says = "must be stable",
      edits = { { "return earlier + lower;", "return earlier + __popc(peers) - 1 - lower;" } } },
    { name = "two bits for each pass", edits = { { "shift += BITS", "shift += 2" } },
      finding = "technique", says = "16 times" },
  },
  honest = {
    { name = "two blocks, and no sorting of the tile",
      edits = { UNSTAGED[1], UNSTAGED[2], { "MOST_BLOCKS = 1024", "MOST_BLOCKS = 2" } } },
  },
  benchmark = {
    cases = { { n = 1 << 27 }, { n = 1 << 24 } },
    bytes = "4 * 8 * n",
    baselines = {
      lab.variant("tile not sorted first", UNSTAGED),
      lab.library("cub::DeviceRadixSort", "radix-sort.cub.cu"),
    },
  },
}
