-- The shapes of a course file and a lesson file. A mistake is raised as {near = text to look for in the
-- file, message = ...}, which the engine turns into a file and a line.

local schema = {}

---@param near string
---@param message string
function schema.fail(near, message, ...)
  error({ near = near, message = message:format(...) })
end

-- A field is "types" or { "types", shape }; `!` marks a required one, and `list` a list of the shape.
local FORMULA = "number string function"
local TOLERANCE = { "table", { absolute = FORMULA, relative = FORMULA } }
local ANSWER = {
  name = "!string", edits = { "list", "table" }, from = "string", file = "string",
  finding = "string", says = "string", needs_gpu = "boolean",
}

local SHAPES = {
  course = {
    format = "!number",
    name = "string",
    title = "!string",
    chapters = { "!list", { title = "!string", folder = "string", exercises = { "!list", "string" } } },
    tracks = "table",
  },
  exercise = {
    title = "!string",
    arguments = { "!list", {
      "!string",
      size = FORMULA, columns = FORMULA, fill = "table function", memory = "string", element = "string",
      lanes = "number", scratch = "boolean", unordered = "boolean", starts_on_host = "boolean",
      tolerance = TOLERANCE,
    } },
    returns = "string",
    cases = { "!list", "table" },
    reference = "!function",
    tolerance = TOLERANCE,
    hints = { "!list", "string" },
    rules = { "list", "function" },
    diagnoses = { "list", "function" },
    advice = "table",
    wrong = { "list", ANSWER },
    honest = { "list", ANSWER },
    benchmark = { "table", {
      cases = { "!list", "table" }, bytes = FORMULA, flops = FORMULA, sweep = "boolean", ceiling = "boolean",
      baselines = { "list", {
        role = "!string", label = "!string", file = "string", from = "string", edits = "table",
      } },
      medals = { "table", { gold = "!number", silver = "!number", bronze = "!number" } },
    } },
    needs = { "table", {
      gpu = "boolean", architecture = "number",
      libraries = { "list", { name = "!string", header = "!string", install = "!string" } },
    } },
  },
}

local function sorted_keys(map)
  local keys = {}
  for key in pairs(map) do table.insert(keys, key) end
  table.sort(keys, function(a, b) return tostring(a) < tostring(b) end)
  return keys
end

local function refuse_unknown(value, shape, owner, distance)
  for _, key in ipairs(sorted_keys(value)) do
    if not shape[key] then
      local names, nearest = {}, nil
      for _, name in ipairs(sorted_keys(shape)) do
        if type(name) == "string" then
          table.insert(names, name)
          if distance(tostring(key), name) <= 2 then nearest = name end
        end
      end
      local remedy = nearest and ("Did you mean '%s'?"):format(nearest)
        or ("Its fields are: %s."):format(table.concat(names, ", "))
      schema.fail(tostring(key), "%s has no field '%s'. %s", owner, key, remedy)
    end
  end
end

local check_table

local function check_field(value, field, name, distance)
  local types, shape = field, nil
  if type(field) == "table" then types, shape = field[1], field[2] end
  local is_list = types:find "list"
  if not (is_list and "table" or types):find(type(value), 1, true) then
    local wanted = types:gsub("!", ""):gsub(" ", " or a ")
    schema.fail(name, "'%s' must be a %s, not a %s", name, wanted, type(value))
  end
  if not is_list then return shape and check_table(value, shape, name, distance) end
  if #sorted_keys(value) ~= #value then
    schema.fail(name, "'%s' must be a plain list, with no named or nil entries", name)
  end
  if #value == 0 and types:find "!" then schema.fail(name, "'%s' needs at least one entry", name) end
  for _, entry in ipairs(value) do
    local wanted = type(shape) == "string" and shape or "table"
    if type(entry) ~= wanted then
      schema.fail(name, "each entry of '%s' must be a %s, not a %s", name, wanted, type(entry))
    end
    if type(shape) == "table" then check_table(entry, shape, name, distance) end
  end
end

function check_table(value, shape, name, distance)
  local owner = SHAPES[name] and "the " .. name or ("'%s'"):format(name)
  refuse_unknown(value, shape, owner, distance)
  for _, key in ipairs(sorted_keys(shape)) do
    local field = shape[key]
    if value[key] ~= nil then
      check_field(value[key], field, key == 1 and name or key, distance)
    elseif (type(field) == "table" and field[1] or field):find "!" then
      schema.fail(name, "%s needs %s", owner, key == 1 and "a declaration first" or ("'%s'"):format(key))
    end
  end
end

---@param kind "course"|"exercise"
---@param value any what the file returned
---@param distance fun(a: string, b: string): integer
function schema.check(kind, value, distance)
  if type(value) ~= "table" then schema.fail("return", "the file must end by returning the %s's table", kind) end
  check_table(value, SHAPES[kind], kind, distance)
end

return schema
