local lab = require "cudalab"
local observed = require "cudalab.observed"
local rules = require "cudalab.rules"

local CHAINED = {
  { "if (lane == 31) post(board[tile], OWN_SUM, through);", "" },
  { "other >= 0 ?", "other >= 0 && lane == 0 ?" },
}

local function one_pass(run)
  local function bytes(name, count) return observed.buffer(run.launches, name, count) end
  local moved = bytes("in", "bytes_read") + bytes("out", "bytes_read") + bytes("out", "bytes_written")
  if moved > 10 * run.input.n then
    return ("%.0f bytes of `in` and `out` were moved for each item, where 8 would do."):format(moved / run.input.n),
      "Keep the tile in registers or shared memory while the block looks back, and write it once."
  end
end

-- The simulator starts blocks in order, so an answer that relies on that would never hang there.
local function draws_tickets(run)
  if observed.total(observed.own(run), "global_atomics") == 0 then
    return "No block drew a ticket, so a block could wait for one that has not started.",
      "Let one thread take the block's tile from a counter with `atomicAdd`, and share it with the others."
  end
end

-- Blocks take turns in the simulator, so none is seen to wait. What shows is whether a tile posts early.
local function posts_twice(run)
  for _, launch in ipairs(observed.own(run)) do
    if observed.buffer({ launch }, "in", "bytes_read") > 0 then
      local stores = launch.global_store_requests - observed.buffer({ launch }, "out", "store_requests")
      local posts = math.max(stores, launch.global_atomics)
      local tiles = math.min(launch.grid[1], run.input.n / 256)
      if posts < 1.5 * tiles then
        return "A tile posts at most one notice, so it cannot help the next until it has its own answer.",
          "Post the tile's own sum before looking back, and its running sum afterwards."
      end
    end
  end
end

return lab.exercise {
  title = "A scan in one pass",
  arguments = {
    { "const int* in", size = "n", fill = lab.integers(-9, 9) },
    { "int* out", size = "n" },
    { "int n" },
    { "Notice* board", size = "n // 256 + 2", element = "int", lanes = 2, scratch = true },
  },
  cases = {
    { n = 1 }, { n = 2 }, { n = 31 }, { n = 33 }, { n = 256 }, { n = 257 }, { n = 1025 }, { n = 12288 },
    { n = 16387 }, { n = 200003 }, { n = 3000017, gpu_only = true },
  },
  reference = function(x)
    local sum, from, to = 0, x["in"], x.out
    for i = 0, x.n - 1 do to[i], sum = sum, sum + from[i] end
  end,
  hints = {
    "Tile 7 finds an own sum at tile 6, an own sum at tile 5 and a running sum at tile 4. What is the sum "
      .. "of everything before it, and what should it post?",
    "Begin with one thread doing the look-back, in a loop that steps to the left until it meets a running sum "
      .. "or runs out of tiles. It hands the result to the block through a shared variable and a barrier. "
      .. "`cudaMemsetAsync` sets every state to `NOTHING`, and a spare notice can hold the ticket counter.",
    [[
```cpp
if (threadIdx.x == THREADS - 1) {
  post(board[tile], OWN_SUM, through);
  int sum = 0;
  for (int other = tile - 1; other >= 0; other--) {
    Notice seen = /* load board[other] until it is not NOTHING */;
    // add it, and stop if it is a running sum
  }
  post(board[tile], RUNNING_SUM, /* ... */);
  earlier_tiles = sum;   // a __shared__ int
}
__syncthreads();
```]],
  },
  rules = { rules.own_kernel "4 * n", rules.many_blocks(), one_pass, draws_tickets, posts_twice },
  diagnoses = {
    function(run)
      local x, miss = run.input, run.miss
      if miss.matches(function(i) return miss.expected[i] + x["in"][i] end) then
        return "This is an inclusive scan. `out[i]` should leave `in[i]` itself out."
      end
      for first = miss.first // 32 * 32, math.max(32, miss.first - 1024), -32 do
        local function restarted(i)
          return i >= first and i < first + 32 and miss.expected[i] - miss.expected[first] or nil
        end
        if miss.matches(restarted) then
          return ("The sums start again from 0 at item %d. Add the sum of everything before it."):format(first)
        end
      end
    end,
  },
  advice = {
    uninitialized = "If this is the board or the ticket counter, clear it in `solve`, before every launch.",
    race = "Notices are read and written whole, through `cuda::atomic_ref`. Within a block, put a barrier "
      .. "between the thread that writes a shared value and those that read it.",
  },
  wrong = {
    { name = "no look-back", edits = { { "through += look_back(board, tile);", "" } },
      finding = "wrong-result", says = "start again from 0" },
    { name = "no ticket", edits = { { "atomicAdd(tickets, 1)", "blockIdx.x" } },
      finding = "technique", says = "drew a ticket" },
    { name = "a chain of tiles", edits = CHAINED, finding = "technique", says = "at most one notice" },
  },
  honest = { { name = "small tiles", edits = { { "ROWS = 12", "ROWS = 1" }, { "THREADS = 256", "THREADS = 64" } } } },
  benchmark = {
    cases = { { n = 1 << 27 }, { n = 1 << 24 } },
    bytes = "8 * n",
    baselines = {
      lab.cpu("scan.cpu.cpp", "std::exclusive_scan"),
      lab.variant("each tile waits for the last", CHAINED),
      lab.library("cub::DeviceScan", "scan.cub.cu"),
    },
  },
}
