-- Rules about values that never go to memory.

local formula = require "cudalab.formula"
local observed = require "cudalab.observed"

---@class cudalab.fusion
local fusion = {}

---The bytes in all calls of one kind.
---@param run Run
---@param op "allocate"|"copy"
---@return integer
function fusion.bytes_in_calls(run, op)
  return observed.total(observed.calls(run, op), "bytes")
end

---Nothing as long as the range was allocated or written. A reduction keeps a few kilobytes of partial
---results, so the observed case needs tens of thousands of items.
---@param items Formula the length of the range
---@param advice? string
---@return Rule
function fusion.nothing_stored(items, advice)
  return function(run)
    local count = formula.evaluate(items, run.input)
    local allocated = fusion.bytes_in_calls(run, "allocate")
    local written = observed.total(run.launches, "global_store_bytes")
    if allocated >= count then
      return ("%d bytes were allocated to work on %d items."):format(allocated, count), advice
    elseif written >= count then
      return ("The GPU wrote %d bytes to memory on the way to one result."):format(written), advice
    end
  end
end

return fusion
