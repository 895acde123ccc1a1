-- Plays a lesson's scene: gives each call of `solve` its inputs, and turns what it leaves into pixels.

local cases = require "cudalab.cases"
local formula = require "cudalab.formula"
local native = require "cudalab.native"
local schema = require "cudalab.schema"

local scene = {}

local CHANNELS = { grey = 1, heat = 1, cells = 1, stars = 1, rgb = 3 }
local MOST_CALLS, MOST_SIDE, MOST_NUMBERS = 1000, 1024, 1 << 21
-- A number travels as two hex digits. The last level stands for one that is no number, or far off the scale.
local TOP, UNFIT = 254, "ff"
local DIGITS = {}
for level = 0, TOP do DIGITS[level] = ("%02x"):format(level) end

local function is_count(value, most)
  return math.tointeger(value) and value >= 1 and value <= most
end

local function position_of(exercise, name)
  for index, argument in ipairs(exercise.arguments) do
    if argument.name == name then return index end
  end
end

local function check_panel(exercise, panel, where)
  if not CHANNELS[panel.palette or "grey"] then
    schema.fail(where, "'%s' is no palette. There are: cells, grey, heat, rgb, stars.", panel.palette)
  elseif not panel.array == not panel.draw then
    schema.fail(where, "a panel needs either 'array' or 'draw'")
  elseif panel.array and not position_of(exercise, panel.array) then
    schema.fail(where, "a panel shows '%s', which is not an argument of solve", panel.array)
  elseif panel.draw and not (panel.width and panel.height) then
    schema.fail(where, "a panel with 'draw' needs a 'width' and a 'height'")
  elseif (panel.low or 0) >= (panel.high or 1) then
    schema.fail(where, "a panel's 'low' must be less than its 'high'")
  end
end

---What the schema cannot say.
---@param exercise table
function scene.check(exercise)
  local given = exercise.definition.scene
  local frames, calls = given.frames or 1, given.calls or 1
  if not (is_count(frames, MOST_CALLS) and is_count(calls, MOST_CALLS // frames)) then
    schema.fail("scene", "'frames' and 'calls' must be whole numbers from 1, for at most %d calls in all", MOST_CALLS)
  end
  for index, panel in ipairs(given.panels) do check_panel(exercise, panel, { "scene", "panels", index }) end
end

local function measure(exercise, panel, values, x, where)
  local value, palette = values[position_of(exercise, panel.array)] or {}, panel.palette or "grey"
  local width = formula.evaluate(panel.width, x) or value.columns
  if not is_count(width, MOST_SIDE) then
    schema.fail(where, "a panel needs a 'width' from 1 to %d, or an array that has 'columns'", MOST_SIDE)
  end
  local rows = value.count and value.count // (CHANNELS[palette] * width)
  local height = formula.evaluate(panel.height, x) or rows
  if not is_count(height, math.min(rows or MOST_SIDE, MOST_SIDE)) then
    schema.fail(where, "a panel's 'height' must be from 1 to %d, and within its array", MOST_SIDE)
  end
  return {
    title = panel.title, palette = palette, low = panel.low or 0, high = panel.high or 1,
    width = math.tointeger(width), height = math.tointeger(height),
  }
end

local function copy(to, from)
  for i = 0, #to - 1 do to[i] = from[i] end
  return to
end

---@class Stage
---@field exercise table
---@field values table[] the next call's arguments
---@field x Values what `step` and `draw` see
---@field given Values the first call's inputs
---@field shapes table[] each panel's size, palette and range

---@param exercise table
---@return Stage
function scene.open(exercise)
  local definition = exercise.definition.scene
  local values, given = cases.prepare(native, exercise, definition.case, false)
  local stage, numbers = { exercise = exercise, values = values, given = given, x = {}, shapes = {} }, 0
  for name, value in pairs(given) do stage.x[name] = value end
  for index, argument in ipairs(exercise.arguments) do
    if type(given[argument.name]) == "userdata" then -- inputs are frozen, and `step` may want to change them
      stage.x[argument.name] = copy(native.array(argument.element, values[index].count), given[argument.name])
    end
  end
  for index, panel in ipairs(definition.panels) do
    local shape = measure(exercise, panel, values, given, { "scene", "panels", index })
    stage.shapes[index], numbers = shape, numbers + CHANNELS[shape.palette] * shape.width * shape.height
  end
  if numbers * (definition.frames or 1) > MOST_NUMBERS then
    schema.fail("scene", "a scene's frames may hold %d numbers in all: use fewer, or smaller panels", MOST_NUMBERS)
  end
  return stage
end

-- Unlike a float's, a byte's poison is an ordinary number. It means a gap only in a run, and where it is wrong.
local function with_gaps(bytes, expected)
  local POISON, numbers, last = 0xA5, native.array("double", #bytes), #bytes - 1
  for i = 0, last do
    local in_a_run = bytes[math.max(i - 1, 0)] == POISON and bytes[math.min(i + 1, last)] == POISON
    numbers[i] = bytes[i] == POISON and in_a_run and expected[i] ~= POISON and 0 / 0 or bytes[i]
  end
  return numbers
end

---@param stage Stage
---@param outputs table<string, Array> as `solve` left them
function scene.advance(stage, outputs)
  local x, definition = stage.x, stage.exercise.definition.scene
  for name, array in pairs(outputs) do
    local index = position_of(stage.exercise, name)
    local argument, expected = stage.exercise.arguments[index], stage.values[index].expected
    local has_gaps = argument.element == "uint8" and not definition.frames and #expected == #array
    x[name] = has_gaps and with_gaps(array, expected) or array
  end
  if definition.step then definition.step(x) end
  if not definition.frames then return end
  for index, argument in ipairs(stage.exercise.arguments) do
    local value, now = stage.values[index], x[argument.name]
    value.expected = nil
    if value.input then
      value.input = copy(native.array(argument.element, value.count), type(now) == "number" and { [0] = now } or now)
    end
  end
end

local function encode(numbers, count, low, high)
  local digits, span = {}, high - low
  for i = 0, count - 1 do
    local share = ((numbers[i] or low) - low) / span
    digits[i + 1] = not (share >= -1 and share <= 2) and UNFIT
      or DIGITS[(share * TOP + 0.5) // 1] or DIGITS[share < 0 and 0 or TOP]
  end
  return table.concat(digits)
end

local function pixels_of(stage, panel, shape, count)
  local x = panel.before and stage.given or stage.x
  if panel.array then return x[panel.array] and #x[panel.array] >= count and x[panel.array] or {} end
  local pixels = {}
  for i = 0, count - 1 do pixels[i] = shape.low end
  panel.draw(x, pixels)
  return pixels
end

---@param stage Stage
---@return string[] pixels of each panel
function scene.draw(stage)
  local frame = {}
  for index, panel in ipairs(stage.exercise.definition.scene.panels) do
    local shape = stage.shapes[index]
    local count = CHANNELS[shape.palette] * shape.width * shape.height
    frame[index] = encode(pixels_of(stage, panel, shape, count), count, shape.low, shape.high)
  end
  return frame
end

return scene
