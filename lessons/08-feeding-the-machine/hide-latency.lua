local lab = require "cudalab"
local observed = require "cudalab.observed"
local rules = require "cudalab.rules"

local STARTER = "../../kernels/08-feeding-the-machine/hide-latency.cu"
-- The simulated card, as docs/simulator-runtime.md gives it.
local MULTIPROCESSORS, MOST_BLOCKS, MOST_WARPS = 8, 32, 64
local LEAST_THREADS = 512

local function resident_threads(launch)
  local size = launch.block[1] * launch.block[2] * launch.block[3]
  local blocks = math.min(MOST_BLOCKS, MOST_WARPS // math.ceil(size / 32))
  return math.min(blocks * size, observed.working_threads(launch) // MULTIPROCESSORS), blocks * size
end

local function enough_warps(run)
  local main = observed.own(run)[1]
  for _, launch in ipairs(observed.own(run)) do
    if launch.global_store_bytes > main.global_store_bytes then main = launch end
  end
  local resident, room = resident_threads(main)
  if resident >= LEAST_THREADS then return end
  local seen = ("Each of the simulated card's %d multiprocessors has only %d threads to choose from, so it mostly "
    .. "waits."):format(MULTIPROCESSORS, resident)
  if room < LEAST_THREADS then
    return seen, ("A multiprocessor holds at most %d blocks. Make the blocks larger."):format(MOST_BLOCKS)
  end
  return seen, "Launch more blocks: several for each multiprocessor, or as many as the data needs."
end

return lab.exercise {
  title = "Enough work in flight",
  arguments = {
    { "const unsigned char* codes", size = "n", fill = lab.integers(0, 255) },
    { "const float* table", size = 256, fill = lab.uniform(-1, 1) },
    { "float* out", size = "n" },
    { "int n" },
  },
  cases = {
    { n = 1 }, { n = 31 }, { n = 33 }, { n = 257 }, { n = 1025 }, { n = 2047 }, { n = 2049 }, { n = 10007 },
    { n = 150001 }, { n = 1000003, gpu_only = true },
  },
  reference = function(x)
    local codes, samples, out = x.codes, x.table, x.out
    for i = 0, x.n - 1 do out[i] = samples[codes[i]] end
  end,
  hints = {
    "A multiprocessor has room for 1024 to 2048 threads. How many does the starter give it, and how many bytes is "
      .. "each of them waiting for?",
    "First launch more blocks, which is enough to pass. Then let a block of 256 threads take 2048 items. A thread "
      .. "loads its eight codes, 256 apart, into a small array, and only then looks them up and stores them.",
    [=[
```cpp
int first = blockIdx.x * 2048 + threadIdx.x;
unsigned char code[8];
for (int k = 0; k < 8; k++) code[k] = /* item first + k * 256, or 0 past the end */;
for (int k = 0; k < 8; k++) if (/* that item exists */) out[/* it */] = table[code[k]];
```]=],
  },
  rules = {
    rules.own_kernel "4 * n", enough_warps,
    rules.coalesced("store", "Space a thread's items a block's width apart, so that neighbours store side by side."),
  },
  diagnoses = {
    function(run)
      local miss = run.miss
      if miss.unwritten == miss.wrong and miss.first > 0 and run.input.n > 256 then
        return "Some items belong to no thread. A block now takes its size times the batch, so the next block, or "
          .. "the next round of a loop, must start that much further on. Guard each item of a batch separately."
      end
    end,
  },
  wrong = {
    { name = "blocks that overlap", edits = { { "blockIdx.x * THREADS * BATCH", "blockIdx.x * THREADS" } },
      finding = "wrong-result", says = "belong to no thread" },
    { name = "an unguarded load", edits = { { "i < n ? codes[i] : 0", "codes[i]" } }, finding = "out-of-bounds" },
    { name = "tiny blocks", edits = { { "THREADS = 256", "THREADS = 8" } },
      finding = "technique", says = "only 256 threads" },
  },
  honest = {
    { name = "an item a thread", edits = { { "BATCH = 8", "BATCH = 1" } } },
    { name = "batches of 16", edits = { { "BATCH = 8", "BATCH = 16" } } },
  },
  benchmark = {
    cases = { { n = 1 << 27 }, { n = 1 << 24 } },
    bytes = "5 * n",
    baselines = {
      lab.cpu "hide-latency.cpu.cpp",
      lab.rung("a thread a core", STARTER),
      lab.variant("many warps, one load each", { { "BATCH = 8", "BATCH = 1" } }),
    },
  },
}
