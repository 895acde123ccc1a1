-- How often a kernel's threads went over an array: rules against repeated work, and its diagnoses.

local formula = require "cudalab.formula"
local observed = require "cudalab.observed"

---@class cudalab.coverage
local coverage = {}

local ATOMIC_BYTES = 4

---An array was read at most so many times over.
---@param name string
---@param bytes Formula the array's size
---@param most number
---@param advice? string
---@return Rule
function coverage.read_at_most(name, bytes, most, advice)
  return function(run)
    local times = observed.buffer(run.launches, name, "bytes_read") / formula.evaluate(bytes, run.input)
    if times > most then
      return ("Each item of `%s` was read from global memory about %.0f times."):format(name, times), advice
    end
  end
end

---An array was written at most so many times over, atomically or not.
---@param name string
---@param bytes Formula the array's size
---@param most number
---@param advice? string
---@return Rule
function coverage.written_at_most(name, bytes, most, advice)
  return function(run)
    local written = observed.buffer(run.launches, name, "bytes_written")
      + ATOMIC_BYTES * observed.buffer(run.launches, name, "atomics")
    local times = written / formula.evaluate(bytes, run.input)
    if times > most then return ("Each item of `%s` was written about %.0f times."):format(name, times), advice end
  end
end

---Several blocks ran, and all wrote to the first block's part of a one-dimensional output.
---@param lanes? integer numbers in an item of the output; 1 by default
---@return Diagnosis
function coverage.local_index(lanes)
  return function(run)
    local launch, miss = observed.own(run)[1], run.miss
    if not launch or launch.grid[1] == 1 then return end
    if miss.count - miss.unwritten == launch.block[1] * (lanes or 1) then
      return "Only the first block's items were written. `threadIdx.x` starts from 0 in every block, so an index "
        .. "into the whole array needs `blockIdx.x * blockDim.x` added to it."
    end
  end
end

---@param launch table
---@return integer
function coverage.blocks(launch)
  return launch.grid[1] * launch.grid[2] * launch.grid[3]
end

return coverage
