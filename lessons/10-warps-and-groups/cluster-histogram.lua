local lab = require "cudalab"
local rules = require "cudalab.rules"

local STARTER = "../../kernels/10-warps-and-groups/cluster-histogram.cu"
local BINS, CLUSTER = 65536, 8

local function total(counts, first, length)
  local sum = 0
  for bin = first, first + length - 1 do sum = sum + counts[bin] end
  return sum
end

local function only_slices_differ(miss)
  for first = 0, BINS - 1, CLUSTER do
    if total(miss.got, first, CLUSTER) ~= total(miss.expected, first, CLUSTER) then return false end
  end
  return true
end

return lab.exercise {
  title = "Blocks that share their memory",
  needs = { gpu = true, architecture = 90 },
  arguments = {
    { "const int* levels", size = "n", fill = lab.integers(0, BINS - 1) },
    { "int* counts", size = BINS },
    { "int n" },
  },
  cases = {
    { n = 1, levels = { BINS - 1 } }, { n = 4, levels = { 0, 7, 8192, 8192 } }, { n = 1025 }, { n = 8193 },
    { n = 20011, levels = lab.constant(40000), note = "all alike" }, { n = 1000003 },
  },
  reference = function(x)
    local levels, counts = x.levels, x.counts
    for i = 0, x.n - 1 do counts[levels[i]] = counts[levels[i]] + 1 end
  end,
  hints = {
    "With the bins dealt out among eight blocks, which block keeps level 21, and at what index? Going back, which "
      .. "level does index 100 of the block of rank 3 stand for?",
    "There are three phases, with a `cluster.sync()` between each and the next. Clear your own slice. Count each "
      .. "level in the slice of the block that owns it. Add your own slice to `counts`, with atomics, because the "
      .. "other clusters do so too.",
    [[
```cpp
__shared__ int slice[8192];
/* clear it, then cluster.sync() */
for (/* each of this thread's levels */) {
  int* owner = cluster.map_shared_rank(slice, level % 8);
  atomicAdd(&owner[level / 8], 1);
}
/* cluster.sync(), then add each slice[bin] to counts[8 * bin + cluster.block_rank()] */
```]],
  },
  rules = { rules.calls("^cudaLaunchKernelEx", 1, nil, "Launch the kernel in clusters, with `cudaLaunchKernelEx`.") },
  diagnoses = {
    function(run)
      local counted = total(run.miss.got, 0, BINS)
      if counted == 0 then
        return "Nothing was counted. Check what the launch returns: the grid must be a whole number of clusters."
      elseif only_slices_differ(run.miss) then
        return "The counts are at the right places in the wrong slices. Update the block of rank `level % 8`, "
          .. "through `map_shared_rank`, and merge `slice[bin]` into `counts[8 * bin + cluster.block_rank()]`."
      elseif counted ~= run.input.n then
        return ("The counts add up to %.0f, not %d. Check that `counts` and every slice start at zero, that a "
          .. "`cluster.sync()` comes before and after the counting, and that the merge is atomic."):format(
          counted, run.input.n)
      end
    end,
  },
  wrong = {
    { name = "counting in its own slice", edits = { { "cluster.map_shared_rank(slice, level % CLUSTER)", "slice" } },
      finding = "wrong-result", says = "wrong slices" },
    { name = "no clusters", file = STARTER, finding = "technique" },
  },
  benchmark = {
    cases = {
      { n = 1 << 26, levels = lab.integers(0, 255), note = "a dark picture" },
      { n = 1 << 23, levels = lab.integers(0, 255), note = "a dark picture" },
    },
    bytes = "4 * n",
    baselines = {
      lab.cpu "cluster-histogram.cpu.cpp",
      lab.rung("atomics in global memory", STARTER),
      lab.library("cub::DeviceHistogram", "cluster-histogram.cub.cu"),
    },
  },
}
