local lab = require "cudalab"
local coverage = require "cudalab.coverage"
local observed = require "cudalab.observed"
local rules = require "cudalab.rules"

local ROUND = "if (t < half) sums[t] += sums[t + half];\n    __syncthreads();  // this round is done"
local HAND_IN = "if (t == 0) atomicAdd(dot, sums[0]);"
local NO_TREE = { "half = THREADS / 2", "half = 0" }
local EVERY_THREAD = { NO_TREE, { HAND_IN, "atomicAdd(dot, sum);" } }
local FOLD = "Store each thread's sum in a `__shared__` array, and fold its upper half onto its lower half until "
  .. "one value is left."

local function few_atomics(run)
  local threads = observed.total(run.launches, "threads")
  for _, space in ipairs { "global", "shared" } do
    local atomics = observed.total(run.launches, space .. "_atomics")
    if atomics > threads / 16 then
      return ("%d threads made %d atomic additions in %s memory."):format(threads, atomics, space), FOLD
    end
  end
end

-- A tree shows as several rounds of barriers, as shuffles, or as loads by more than one lane at a time.
local function adds_in_a_tree(run)
  for _, launch in ipairs(observed.own(run)) do
    local function total(count) return observed.total({ launch }, count) end
    local rounds = total "barriers" / (launch.threads / 32)
    local together = total "shared_load_bytes" > 16 * total "shared_load_requests"
    if total "shuffle" > 0 or total "shared_load_bytes" > 0 and (rounds >= 3 or together) then return end
  end
  if observed.total(run.launches, "shared_load_bytes") == 0 then
    return "The threads' sums never met in shared memory.", FOLD
  end
  return "One thread added up its block's sums, one after another, while the rest stood by.", FOLD
end

return lab.exercise {
  title = "A tree in a block",
  arguments = {
    { "const float* a", size = "n", fill = lab.uniform(0.5, 1) },
    { "const float* b", size = "n", fill = lab.uniform(0.5, 1) },
    { "float* dot", size = 1 },
    { "int n" },
  },
  cases = lab.sizes("n", 40009, 1000003),
  reference = function(x)
    local sum, a, b = 0, x.a, x.b
    for i = 0, x.n - 1 do sum = sum + a[i] * b[i] end
    x.dot[0] = sum
  end,
  tolerance = lab.summed("n", "n"),
  hints = {
    "With 256 sums in a shared array, which threads work in the first round, and which two places does each add? "
      .. "What must be true before the second round starts?",
    "Loop over a distance that starts at half the block and halves down to 1. Threads below that distance add the "
      .. "value that far ahead to their own. Every thread waits after the first store, and after each round.",
    [[
```cpp
__shared__ float sums[THREADS];
sums[threadIdx.x] = sum;
__syncthreads();
for (int half = THREADS / 2; /* ... */; half /= 2) {
  if (threadIdx.x < half) /* one addition */;
  __syncthreads();
}
if (/* one thread */) atomicAdd(dot, sums[0]);
```]],
  },
  rules = {
    rules.own_kernel "8 * n",
    rules.many_blocks(),
    few_atomics,
    adds_in_a_tree,
    coverage.read_at_most("a", "4 * n", 2.5, "Give each item to one thread, with a grid-stride loop."),
  },
  diagnoses = {
    function(run)
      local got, expected, launch = run.miss.got[0], run.miss.expected[0], observed.own(run)[1]
      if got ~= got and (not launch or observed.buffer(run.launches, "dot", "atomics") > 0) then
        return "The total was added to whatever `dot` held before. Set it to zero before the launch."
      elseif launch and math.abs(got / expected - launch.block[1]) < 0.01 then
        return "Every thread of the block added the block's total. Let just one do it."
      elseif got < expected then
        return "Some products are missing from the total. The tree must start at half the block's size, which "
          .. "must be a power of two, and its last round has a distance of 1."
      end
    end,
  },
  advice = {
    uninitialized = "Every sum must start from zero: the thread's own, and `dot`. Every thread must also store "
      .. "one in the shared array, even if it had no items.",
  },
  wrong = {
    { name = "a total never zeroed", edits = { { "cudaMemset(dot, 0, sizeof(float));", "" } },
      finding = "wrong-result", says = "zero before the launch" },
    { name = "no barrier between rounds", edits = { { "__syncthreads();  // this round is done", "" } },
      finding = "race" },
    { name = "a barrier inside the test", finding = "barrier",
      edits = { { ROUND, "if (t < half) {\n      sums[t] += sums[t + half];\n      __syncthreads();\n    }" } } },
    { name = "a round short", edits = { { "half > 0", "half > 1" } }, finding = "wrong-result", says = "last round" },
    { name = "a loop in thread 0", finding = "technique", says = "one after another", edits = {
      NO_TREE, { HAND_IN, "if (t > 0) return;\n  for (int k = 1; k < THREADS; k++) sum += sums[k];\n"
        .. "  atomicAdd(dot, sum);" },
    } },
  },
  honest = {
    { name = "pairing neighbours", edits = {
      { "half = THREADS / 2; half > 0; half /= 2", "half = 1; half < THREADS; half *= 2" },
      { "t < half", "t % (2 * half) == 0" },
    } },
  },
  benchmark = {
    cases = { { n = 1 << 26 }, { n = 1 << 23 } },
    bytes = "8 * n",
    flops = "2 * n",
    baselines = {
      lab.cpu "dot.cpu.cpp",
      lab.variant("an atomic for each thread", EVERY_THREAD),
      lab.library("cublasSdot", "dot.cublas.cu"),
    },
  },
}
