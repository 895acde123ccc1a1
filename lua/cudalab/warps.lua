-- Rules for the lessons in which the lanes of a warp work together.

local formula = require "cudalab.formula"
local observed = require "cudalab.observed"

---@class cudalab.warps
local warps = {}

---Lanes passed values to each other directly.
---@param least Formula shuffles and votes, each counted once for its warp
---@param advice? string
---@return Rule
function warps.exchange(least, advice)
  return function(run)
    local own = observed.own(run)
    local exchanges = observed.total(own, "shuffle") + observed.total(own, "vote")
    if exchanges == 0 then return "No value passed straight from one lane to another.", advice end
    if exchanges < formula.evaluate(least, run.input) then
      return ("Lanes exchanged values only %d times, too few to have done the work."):format(exchanges), advice
    end
  end
end

---There were few atomic operations, in global and shared memory together.
---@param most Formula
---@param advice? string
---@return Rule
function warps.atomics_at_most(most, advice)
  return function(run)
    local atomics = observed.total(run.launches, "global_atomics") + observed.total(run.launches, "shared_atomics")
    if atomics > formula.evaluate(most, run.input) then
      return ("The threads made %d atomic updates."):format(atomics), advice
    end
  end
end

---The input was not read over and over.
---@param name string one of `solve`'s arrays
---@param bytes Formula its size
---@param advice? string
---@return Rule
function warps.few_reads(name, bytes, advice)
  return function(run)
    local times = observed.buffer(run.launches, name, "bytes_read") / formula.evaluate(bytes, run.input)
    if times > 3 then return ("Each item of `%s` was read about %.0f times."):format(name, times), advice end
  end
end

return warps
