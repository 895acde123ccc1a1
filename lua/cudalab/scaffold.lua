-- Works out how a course's list must change for `cudalab author new`. The runner writes the files.

local catalogue = require "cudalab.catalogue"
local sandbox = require "cudalab.sandbox"
local source = require "cudalab.source"

local scaffold = {}

local WRAP_COLUMN = 100

-- Every other byte stays, so the author's comments, layout and line ends survive.
local function with_id(text, chapter_number, id)
  local tokens = source.tokens(text)
  local list, found = source.follow(tokens, { "chapters", chapter_number, "exercises" })
  local entries = found and source.entries(tokens, list) or {}
  if #entries == 0 then return end
  local last, following = tokens[entries[#entries].last], tokens[entries[#entries].last + 1]
  local quoted = (last.text:find "^'" and "'%s'" or '"%s"'):format(id)
  local line_start = text:sub(1, last.last):match ".*\n()" or 1
  local indent, before = text:sub(line_start, last.at - 1):match "^([ \t]*)(.*)"
  local newline = text:match "\r?\n" or "\n"
  local _, line_end = text:find("^[ \t]*,[ \t]*%-%-[^%[][^\r\n]*", last.last + 1)
  if following.text == "," and line_end then
    return text:sub(1, line_end) .. newline .. indent .. quoted .. "," .. text:sub(line_end + 1)
  end
  local own_line = before == "" or last.last - line_start + #quoted > WRAP_COLUMN
  return text:sub(1, last.last) .. "," .. (own_line and newline .. indent or " ") .. quoted .. text:sub(last.last + 1)
end

local function order_of(course)
  local chapters = {}
  for number, chapter in ipairs(course.chapters) do chapters[number] = table.concat(chapter.exercises, " ") end
  return table.concat(chapters, "\n")
end

-- A list that is computed may not take the edit as meant, so the new text is run before it is trusted.
local function extended(path, text, course, id)
  local mark, plain = text:match "^\u{FEFF}" or "", text:gsub("^\u{FEFF}", "")
  local edited = with_id(plain, #course.chapters, id)
  local runs, result = pcall(catalogue.read, path, edited or "")
  return runs and order_of(result) == order_of(course) .. " " .. id and mark .. edited or nil
end

local function first_list(template, folder_name, id)
  local plain = folder_name:gsub("[^%w_-]+", "-")
  local name = plain:match "%w.*%w" or plain:match "%w" or "course"
  local words = { ['"template"'] = name, ['"A course to begin from"'] = name, ['"scale"'] = id }
  return (sandbox.read(template):gsub('"[^"]*"', function(old) return words[old] and '"' .. words[old] .. '"' end))
end

---`text` is the list as it is on disk, or nil for a new course.
---@param request {path: string, text: string?, id: string, template: string, folder_name: string}
---@return {refusal: string?, folder: string?, listed: boolean?, text: string?} plan no text, if it cannot be edited
function scaffold.plan(request)
  local id = request.id
  local refusal = catalogue.id_problem(id)
  if refusal then return { refusal = refusal } end
  if not request.text then return { text = first_list(request.template, request.folder_name, id) } end
  local course = catalogue.read(request.path, sandbox.read(request.path))
  local chapter = catalogue.chapters_by_id(course)[id]
  if chapter then return { folder = chapter.folder, listed = true } end
  return { folder = course.chapters[#course.chapters].folder, text = extended(request.path, request.text, course, id) }
end

return scaffold
