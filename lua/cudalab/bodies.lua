-- The N-body problem: every body pulls on every other. A body is a float4 of x, y, z and mass.

local lab = require "cudalab"

local bodies = {}

local SOFTENING = 0.1

---@type Argument[]
bodies.arguments = {
  { "const float4* bodies", size = "n", fill = lab.uniform(0, 1) },
  { "float3* acceleration", size = "n" },
  { "int n" },
}

---The customary count of 20 operations for each pair.
bodies.flops = "20 * n * n"

---One close pair can pull with about 40, and the whole unit cube with about 1.3 n.
bodies.tolerance = lab.summed("n", "2 * n + 100")

---The pull on body `i` of the bodies `first` to `last`.
---@param numbers Array|number[] four for each body, from index 0
---@param i integer
---@param first integer
---@param last integer
---@return number x, number y, number z
function bodies.pull(numbers, i, first, last)
  local x, y, z = numbers[4 * i], numbers[4 * i + 1], numbers[4 * i + 2]
  local ax, ay, az, sqrt, softening = 0, 0, 0, math.sqrt, SOFTENING ^ 2
  for at = 4 * first, 4 * last, 4 do
    local dx, dy, dz = numbers[at] - x, numbers[at + 1] - y, numbers[at + 2] - z
    local squared = dx * dx + dy * dy + dz * dz + softening
    local strength = numbers[at + 3] / (squared * sqrt(squared))
    ax, ay, az = ax + strength * dx, ay + strength * dy, az + strength * dz
  end
  return ax, ay, az
end

---@param x Values
function bodies.reference(x)
  -- A plain table is much quicker to index than an Array.
  local numbers, out = {}, x.acceleration
  for at = 0, 4 * x.n - 1 do numbers[at] = x.bodies[at] end
  for i = 0, x.n - 1 do out[3 * i], out[3 * i + 1], out[3 * i + 2] = bodies.pull(numbers, i, 0, x.n - 1) end
end

---Whether each body felt only the bodies `first` to `last`.
---@param run Run
---@param first integer
---@param last integer
---@return boolean
function bodies.felt_only(run, first, last)
  return run.miss.matches(function(at)
    return (select(at % 3 + 1, bodies.pull(run.input.bodies, at // 3, first, last)))
  end)
end

return bodies
