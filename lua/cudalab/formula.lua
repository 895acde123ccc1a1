-- Formulas: a lesson may give a number, a function of the case, or source text such as "rows * cols".

local formula = {}

local compile = load

---@param source Formula
---@param x Values
---@return number
function formula.evaluate(source, x)
  if type(source) == "function" then return source(x) end
  if type(source) ~= "string" then return source end
  local scope = setmetatable({}, {
    __index = function(_, name)
      return x[name] or math[name] or error(("'%s' is not a parameter of this case"):format(name), 0)
    end,
  })
  local chunk, problem = compile("return " .. source, "=formula", "t", scope)
  local ok, value = false, problem
  if chunk then ok, value = pcall(chunk) end
  if not ok then error({ near = source, message = ('the formula "%s" fails: %s'):format(source, value) }) end
  return value
end

return formula
