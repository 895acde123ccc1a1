local lab = require "cudalab"
local bodies = require "cudalab.bodies"
local coverage = require "cudalab.coverage"
local observed = require "cudalab.observed"
local rules = require "cudalab.rules"
local scenery = require "cudalab.scenery"

local LOAD = "tile[threadIdx.x] = body_or_nothing(bodies, start + threadIdx.x, n);"
local USE_TILES = "Let each thread load one body into a `__shared__` tile, and take all the pulls from there."

local function wrong_tiles(run)
  local n, launch = run.input.n, observed.own(run)[1]
  if not launch or run.miss.unwritten > 0 then return end
  local tile = launch.block[1]
  local whole = n // tile * tile
  if bodies.felt_only(run, 0, whole - 1) then
    return "The bodies of the last, short tile were left out. Loop for as long as a tile's start is below `n`."
  elseif n <= tile then
    return nil
  elseif bodies.felt_only(run, (n - 1) // tile * tile, n - 1) then
    return "Only the last tile's pulls were kept. Zero the sum once, before the loop over the tiles."
  elseif n < 2 * tile then
    return "One tile was right, and two are not. Each round must load the bodies from that tile's start, and "
      .. "pad a short tile with bodies of no mass, or it keeps some from the round before."
  end
end

return lab.exercise {
  title = "A loop over tiles",
  arguments = bodies.arguments,
  cases = { { n = 1 }, { n = 2 }, { n = 33 }, { n = 129 }, { n = 256 }, { n = 257 }, { n = 1031 } },
  reference = bodies.reference,
  tolerance = bodies.tolerance,
  scene = scenery.galaxies,
  hints = {
    "With 300 bodies and tiles of 256, what should places 44 to 255 of the second tile hold? Which threads of the "
      .. "second block have no body, and what must they still do?",
    "Split the loop in two: over tiles, and within a tile. Pad with a body whose mass is zero. Put a barrier after "
      .. "the load and another after the inner loop. Replace the early return with guards on `self` and the store.",
    [[
```cpp
__shared__ float4 tile[TILE];
for (int start = 0; start < n; start += TILE) {
  int j = start + threadIdx.x;
  tile[threadIdx.x] = j < n ? bodies[j] : /* no mass */;
  __syncthreads();
  for (/* each body of the tile */) sum = add_pull(sum, self, /* ... */);
  __syncthreads();
}
if (i < n) acceleration[i] = sum;
```]],
  },
  rules = {
    rules.own_kernel "16 * n",
    -- Tiles of 32 read each body about n / 32 times.
    function(run) return coverage.read_at_most("bodies", "16 * n", run.input.n / 12, USE_TILES)(run) end,
    rules.through_shared("16 * n", USE_TILES),
    rules.many_blocks(),
  },
  diagnoses = { coverage.local_index(3), wrong_tiles },
  advice = {
    uninitialized = "Start the sum at zero, and fill every place in the tile that is read. Pad a short tile with "
      .. "bodies of no mass. A thread that returns early leaves its place unfilled.",
  },
  wrong = {
    { name = "no barrier after the load", edits = { { "__syncthreads();  // the tile is full", "" } },
      finding = "race", says = "a missing barrier" },
    { name = "no barrier after the use", edits = { { "__syncthreads();  // everyone has finished with it", "" } },
      finding = "race", says = "second __syncthreads()" },
    { name = "an early return", edits = { { "  float4 self =", "  if (i >= n) return;\n  float4 self =" } },
      finding = "uninitialized", says = "returns early" },
    { name = "a sum zeroed for every tile", edits = { { LOAD, LOAD .. "\n    sum = make_float3(0, 0, 0);" } },
      finding = "wrong-result", says = "Zero the sum once" },
    { name = "no tiles", from = "n-body", finding = "technique", says = "from global memory" },
  },
  honest = {
    { name = "tiles of 32, and a shorter last loop",
      edits = { { "TILE = 256", "TILE = 32" }, { "j < TILE", "j < min(TILE, n - start)" } } },
  },
  benchmark = {
    cases = { { n = 1 << 17 }, { n = 1 << 15 } },
    bytes = "28 * n",
    flops = bodies.flops,
    baselines = { lab.rung "n-body" },
  },
}
