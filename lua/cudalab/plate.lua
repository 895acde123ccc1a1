-- A square plate that heat spreads through for many steps. The exercises on the cost of a step share it, and so
-- can be timed against each other.

local lab = require "cudalab"
local grids = require "cudalab.grids"

local plate = {}

---@type Argument[]
plate.arguments = {
  { "float* plate", size = "side * side", columns = "side", fill = lab.uniform(0, 100), memory = "managed" },
  { "float* spare", size = "side * side", scratch = true, memory = "managed" },
  { "int side" },
  { "int steps" },
}

plate.tolerance = lab.summed("steps", 100)

---Small enough that asking for a step takes longer than doing it.
---@type Values[]
plate.benchmark_cases = { { side = 256, steps = 4000 }, { side = 128, steps = 4000 } }

---@param x Values
---@return number centre the temperature there after the last step
function plate.reference(x)
  grids.heat(x.plate, x.plate, x.side, x.side, 0.25, x.steps)
  return x.plate[x.side // 2 * x.side + x.side // 2]
end

---Whether the wrong output is the plate as it would be after this many steps.
---@param run Run
---@param steps integer
---@return boolean
function plate.stopped_after(run, steps)
  if run.miss.name ~= "plate" then return false end
  local earlier = grids.heat(run.input.plate, {}, run.input.side, run.input.side, 0.25, steps)
  return run.miss.matches(function(i) return earlier[i] end)
end

return plate
