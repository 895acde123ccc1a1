-- Holds a lesson's calls of the library to the types in its annotations. A rule that was made from the wrong
-- values would otherwise fail far from the mistake, or never object at all.

local native = require "cudalab.native"
local schema = require "cudalab.schema"

local signatures = {}

local MADE_ONCE = schema.set "Baseline Benchmark Diagnosis Generator Rule Tolerance"
local LUA_TYPES = { integer = "number", number = "number", string = "string", Formula = "number string function" }

local guarded = {}

local function fits(value, wanted)
  if wanted:find '^"' then return type(value) == "string" and wanted:find('"' .. value .. '"', 1, true) end
  return (LUA_TYPES[wanted] or wanted:find "^fun" and "function" or "table"):find(type(value), 1, true)
end

local function describe(wanted)
  if wanted:find '^"' then return (wanted:gsub("|", " or ")) end
  if wanted == "Formula" then return 'a number, a formula such as "4 * n", or a function' end
  return "a " .. (LUA_TYPES[wanted] or wanted:find "^fun" and "function" or "table")
end

local function check(name, annotation, ...)
  local names, problem = {}, nil
  for parameter, optional, wanted in annotation:gmatch "@param ([%w_]+)(%??) (%S+)" do
    table.insert(names, parameter)
    local value = select(#names, ...)
    if not problem and not (value == nil and optional == "?") and not fits(value, wanted) then
      problem = ("'%s' must be %s, not %s"):format(parameter, describe(wanted),
        type(value) == "string" and ('"%s"'):format(value) or value == nil and "nil" or "a " .. type(value))
    end
  end
  if #names == 0 and type((...)) == "table" then
    problem = "add the parentheses that call it, since it only makes what the lesson needs"
  end
  if problem then error(("%s(%s): %s."):format(name, table.concat(names, ", "), problem), 0) end
end

---The module, with a check in front of each function that makes a part of a lesson.
---@param name string such as "cudalab.rules"
---@return table
function signatures.guard(name)
  if guarded[name] then return guarded[name] end
  local module, annotation = {}, ""
  for key, value in pairs(require(name)) do module[key] = value end
  for line in assert(native.read(("%s/%s.lua"):format(native.library_folder, name:gsub("%.", "/")))):gmatch "[^\n]+" do
    local full_name, key = line:match "^function (%w+%.([%w_]+))"
    if key and MADE_ONCE[annotation:match "@return (%w+)\n"] then
      local make, types = module[key], annotation
      module[key] = function(...)
        check(full_name, types, ...)
        return make(...)
      end
    end
    annotation = line:find "^%-%-%-" and annotation .. line .. "\n" or ""
  end
  guarded[name] = module
  return module
end

return signatures
