local calls = require "cudalab.calls"
local lab = require "cudalab"

local GRID = 300
local GENERATE = "CHECK(curandGenerateUniform(generator, reinterpret_cast<float*>(points), 2 * size_t(n)));"
local RESTARTS = { "^curandCreateGenerator", "^curandSetPseudoRandomGeneratorSeed" }
local KEEP_GOING = "Create and seed one generator before the loop. Each call then carries on with new numbers."

local function scatter(discs)
  for i = 0, #discs - 1, 3 do
    discs[i], discs[i + 1], discs[i + 2] = math.random(), math.random(), 0.15 + 0.15 * math.random()
  end
end

local function covered(discs, x, y)
  for i = 0, #discs - 1, 3 do
    if (x - discs[i]) ^ 2 + (y - discs[i + 1]) ^ 2 < discs[i + 2] ^ 2 then return true end
  end
  return false
end

return lab.exercise {
  title = "Random numbers by the million",
  needs = calls.needs "cuRAND",
  arguments = {
    { "const float3* discs", size = "count", fill = lab.computed(scatter) },
    { "int count" },
    { "float2* points", size = "n", scratch = true },
    { "int n" },
    { "int rounds" },
  },
  returns = "float",
  cases = {
    -- Two points that repeat give 0, a half or 1, and none of those is near this disc's area.
    { count = 1, discs = { 0.5, 0.5, 0.48 }, n = 2, rounds = 500 },
    { count = 3, n = 1001, rounds = 40 },
    { count = 7, n = 300007, rounds = 3 },
  },
  reference = function(x)
    local inside = 0
    for row = 0.5, GRID do
      for col = 0.5, GRID do
        if covered(x.discs, col / GRID, row / GRID) then inside = inside + 1 end
      end
    end
    return inside / GRID ^ 2
  end,
  -- Six standard deviations at the worst, and the error of the reference's own grid.
  tolerance = { absolute = function(x) return 3 / math.sqrt(x.n * x.rounds) + 0.002 end },
  hints = {
    "How many random numbers do `n` points need? Which calls belong inside the loop, if no round may repeat "
      .. "another?",
    "Create and seed the generator before the loop, and destroy it after. Inside, one `curandGenerateUniform` "
      .. "replaces both the CPU's loop and the copy. It counts floats, and a point is two.",
    [[
```cpp
/* create the generator, and seed it */
for (int round = 0; round < rounds; round++) {
  CHECK(curandGenerateUniform(generator, reinterpret_cast<float*>(points), /* floats */));
  inside += hits(points, n, discs, count);
}
```]],
  },
  rules = {
    calls.some({ "^curandGenerateUniform" }, "The points did not come from cuRAND's uniform generator.",
      "Fill `points` with `curandGenerateUniform`."),
    calls.at_most({ "^curandCreateGeneratorHost" }, 0, "The generator ran on the CPU (host generators made: %d).",
      "`curandCreateGenerator` makes one that writes straight to device memory."),
    calls.at_most(RESTARTS, 2, "A generator was created or seeded %d times.", KEEP_GOING),
  },
  diagnoses = {
    function(run)
      local got, expected = run.miss.got[0], run.miss.expected[0]
      if calls.count(run, RESTARTS) > 2 then
        return "The same seed gives the same points, so the later rounds added nothing. " .. KEEP_GOING
      elseif run.input.n == 2 and got * 2 % 1 == 0 then
        return "Every round seems to have seen the same points. Generate new ones inside the loop, and check that "
          .. "the last division is not between integers."
      elseif math.abs(got - expected / 2) < 0.15 * expected then
        return "The area is about half what it should be. `n` points need `2 * n` random floats."
      end
    end,
  },
  wrong = {
    { name = "a new generator for each round", finding = "wrong-result", says = "same seed", edits = { { GENERATE, [[
CHECK(curandDestroyGenerator(generator));
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK(curandSetPseudoRandomGeneratorSeed(generator, 2718));
    ]] .. GENERATE } } },
    { name = "a generator on the CPU", finding = "technique", says = "ran on the CPU", edits = {
      { "curandCreateGenerator(", "curandCreateGeneratorHost(" },
      { GENERATE, [[float* numbers = new float[2 * n];
    CHECK(curandGenerateUniform(generator, numbers, 2 * n));
    CHECK(cudaMemcpy(points, numbers, n * sizeof(float2), cudaMemcpyHostToDevice));
    delete[] numbers;]] },
    } },
  },
  benchmark = {
    cases = { { count = 7, n = 1 << 22, rounds = 3 }, { count = 7, n = 1 << 20, rounds = 3 } },
    baselines = { lab.cpu("area-curand.cpu.cpp", "std::mt19937") },
  },
}
