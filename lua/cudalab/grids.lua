-- References for the two grid problems that return through the course. A grid is stored row after row and
-- indexed from 0, in an Array or a plain table.

local grids = {}

---@alias Grid Array|table<integer, number>

-- Each step makes a new table, so `to` may be `from`.
local function advance(step, from, to, cells, steps)
  local grid = {}
  for i = 0, cells - 1 do grid[i] = from[i] end
  for _ = 1, steps or 1 do grid = step(grid) end
  for i = 0, cells - 1 do to[i] = grid[i] end
  return to
end

---Heat diffusion. Cells in the first or last row or column keep their value, and each of the others becomes
---`here + rate * (up + down + left + right - 4 * here)`. A rate of 0.25 gives the mean of the four neighbours.
---@param from Grid
---@param to Grid receives the result; it may be `from`, or `{}`
---@param rows integer
---@param cols integer
---@param rate number
---@param steps? integer 1 by default
---@return Grid to
function grids.heat(from, to, rows, cols, rate, steps)
  return advance(function(old)
    local new = table.move(old, 0, rows * cols - 1, 0, {})
    for row = 1, rows - 2 do
      for i = row * cols + 1, row * cols + cols - 2 do
        new[i] = old[i] + rate * (old[i - cols] + old[i + cols] + old[i - 1] + old[i + 1] - 4 * old[i])
      end
    end
    return new
  end, from, to, rows * cols, steps)
end

---Whether a cell of Life is alive in the next generation.
---@param cell integer 1 if it is alive now, else 0
---@param neighbours integer how many of the eight around it are alive
---@return integer
function grids.fate(cell, neighbours)
  return (neighbours == 3 or neighbours == 2 and cell == 1) and 1 or 0
end

---Conway's Life. A cell is 1 if alive and 0 if dead, and all cells beyond the edges are dead.
---@param from Grid
---@param to Grid receives the result; it may be `from`, or `{}`
---@param rows integer
---@param cols integer
---@param generations? integer 1 by default
---@return Grid to
function grids.life(from, to, rows, cols, generations)
  return advance(function(old)
    local new = {}
    for first = 0, (rows - 1) * cols, cols do
      -- The live cells of three columns, each three rows tall, slide along the row.
      local left, middle = 0, (old[first - cols] or 0) + old[first] + (old[first + cols] or 0)
      local last = first + cols - 1
      for i = first, last do
        local right = i < last and (old[i + 1 - cols] or 0) + old[i + 1] + (old[i + 1 + cols] or 0) or 0
        new[i] = grids.fate(old[i], left + middle + right - old[i])
        left, middle = middle, right
      end
    end
    return new
  end, from, to, rows * cols, generations)
end

return grids
