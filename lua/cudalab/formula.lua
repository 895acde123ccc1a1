-- Formulas: a lesson may give a number, a function of the case, or source text such as "rows * cols".

local schema = require "cudalab.schema"

local formula = {}

---@param source? Formula
---@param x Values
---@return number
function formula.evaluate(source, x)
  if type(source) == "function" then return source(x) end
  if type(source) ~= "string" then return source end
  local scope = setmetatable({}, {
    __index = function(_, name)
      return x[name] or math[name]
        or error(("'%s' is not a parameter of this case. %s"):format(name, schema.suggest(name, x, "It has")), 0)
    end,
  })
  local chunk, problem = load("return " .. source, "=formula", "t", scope)
  if not chunk then
    schema.fail(source, 'the formula "%s" fails: %s. Write a Lua expression, such as "rows * cols".', source,
      tostring(problem):gsub("^formula:1: ", ""))
  end
  local ok, value = pcall(assert(chunk))
  if not ok then schema.fail(source, 'the formula "%s" fails: %s', source, tostring(value):gsub("^formula:1: ", "")) end
  if type(value) ~= "number" then schema.fail(source, 'the formula "%s" must give a number', source) end
  return value
end

return formula
