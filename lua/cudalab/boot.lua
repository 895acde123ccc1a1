-- Builds the sandbox that lessons run in, and returns the engine. Only the engine is given `native`.

local native, library_folder = ...

local folders, loaded = { library_folder }, {}

---Runs a file with globals of its own, so that one lesson cannot disturb the next.
---@param path string
---@return any
function native.run(path, ...)
  return native.load(path, setmetatable({}, { __index = _G }))(...)
end

---@param folder string a course's own Lua modules
function native.search(folder)
  table.insert(folders, folder)
end

---@param name string
---@return any
function _G.require(name)
  if loaded[name] then return loaded[name] end
  local private = name == "cudalab.boot" or name == "cudalab.engine"
  if not private and tostring(name):match "^[%w_][%w_.-]*$" then
    for _, folder in ipairs(folders) do
      local path = ("%s/%s.lua"):format(folder, name:gsub("%.", "/"))
      if native.exists(path) then
        loaded[name] = native.run(path) or true
        return loaded[name]
      end
    end
  end
  error(("there is no module '%s' in cudalab's library or the course's lua/ folder"):format(name), 2)
end

local engine = native.run(library_folder .. "/cudalab/engine.lua", native)

-- Finalisers and error handlers run with the instruction limit off, so lessons get neither.
local set_metatable = setmetatable
function _G.setmetatable(object, metatable)
  if metatable and rawget(metatable, "__gc") then error("lessons cannot use __gc", 2) end
  return set_metatable(object, metatable)
end
for _, name in ipairs { "collectgarbage", "dofile", "load", "loadfile", "print", "warn", "xpcall" } do
  _G[name] = nil
end
string.dump = nil -- luacheck: ignore 122

return engine
