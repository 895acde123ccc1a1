-- The functions that the runner calls. Each takes one table and returns one value, both plain data.

local arguments = require "cudalab.arguments"
local cases = require "cudalab.cases"
local common_diagnoses = require "cudalab.diagnoses"
local data_files = require "cudalab.data_files"
local files = require "cudalab.files"
local formula = require "cudalab.formula"
local native = require "cudalab.native"
local order = require "cudalab.order"
local parts = require "cudalab.parts"
local places = require "cudalab.places"
local scene = require "cudalab.scene"
local schema = require "cudalab.schema"
local sense = require "cudalab.sense"
local structs = require "cudalab.structs"

local MEDALS = { gold = 0.9, silver = 0.7, bronze = 0.4 }
local BASELINE_ROLES = schema.set "cpu library rung"
local MOST_SIMULATED = 1 << 25 -- numbers in one case

local engine, exercises = {}, {}
local stage -- the scene that is being drawn
local strict -- cudalab.strict, once `author verify` has asked for it

-- Smallest first, so that a failure is shown on the smallest case that has it. Each entry has the numbers of
-- the parts that have it, and of those whose rules see it.
local function order_cases(exercise)
  local ordered, any_simulated = {}, false
  for index, case in ipairs(exercise.definition.cases) do
    local having = parts.having(exercise, case)
    if not next(having) then
      schema.fail({ "cases", index }, "no part has the case %s. Widen a part's `cases`.", cases.label(exercise, case))
    end
    ordered[index] = {
      case = case, index = index, weight = cases.weight(exercise, case), parts = having,
      observers = case.observe and having or {},
    }
    any_simulated = any_simulated or not case.gpu_only
  end
  table.sort(ordered, function(a, b) return a.weight < b.weight or (a.weight == b.weight and a.index < b.index) end)
  if not any_simulated then schema.fail("cases", "at least one case must not be gpu_only") end
  return ordered
end

-- Where none of a part's cases is marked `observe`, its rules see the largest that the simulator runs.
local function observe_largest(exercise)
  for number, part in ipairs(parts.all(exercise)) do
    local any_observed, largest = false, nil
    for _, entry in ipairs(exercise.cases) do
      any_observed = any_observed or entry.observers[number]
      if entry.parts[number] and not entry.case.gpu_only then largest = entry end
    end
    if not largest then
      schema.fail({ "parts", number }, "the part '%s' needs a case that is not gpu_only. Check its `cases`.", part.name)
    end
    if not any_observed then largest.observers[number] = true end
  end
end

local function has_rules(definition)
  local count = #(definition.rules or {})
  for _, part in ipairs(definition.parts or {}) do count = count + #(part.rules or {}) end
  return count > 0
end

-- One with any optional field is left to the full checks.
local function is_plain_library(library)
  return type(library) == "table" and type(library.name) == "string" and type(library.header) == "string"
    and type(library.install) == "string" and not library.python and not library.link
end

---What a listing needs. It skips the checks that `load` makes, unless these fields themselves look wrong.
---@param request {path: string}
function engine.load_heading(request)
  local definition = data_files.run(request.path)
  if type(definition) ~= "table" or type(definition.title) ~= "string" then return engine.load(request) end
  local needs, libraries = type(definition.needs) == "table" and definition.needs or {}, {}
  for index, library in ipairs(type(needs.libraries) == "table" and needs.libraries or {}) do
    if not is_plain_library(library) then return engine.load(request) end
    libraries[index] = library
  end
  return { title = definition.title, needs_gpu = needs.gpu == true, libraries = libraries }
end

---Wrong answers, honest answers or baselines, in the form that runner/course/exercise.c reads.
---@param given table[]?
---@return table[]
local function answers_of(given)
  local answers = {}
  for index, answer in ipairs(given or {}) do
    local edits = {}
    for number, edit in ipairs(answer.edits or {}) do edits[number] = { old = edit[1], replacement = edit[2] } end
    answers[index] = {
      name = answer.name or answer.label, from = answer.from, file = answer.file, edits = edits,
      role = answer.role and (BASELINE_ROLES[answer.role] and answer.role or "rung"),
      finding = answer.finding, says = answer.says, needs_gpu = answer.needs_gpu, by_code = answer.by_code,
      passes = answer.passes, names_passes = answer.passes ~= nil,
    }
  end
  return answers
end

---@param needs table
---@return integer number
---@return boolean is_specific
local function architecture_of(needs)
  if type(needs.architecture) ~= "string" then return math.floor(needs.architecture or 0), false end
  local digits = needs.architecture:match "^(%d%d%d?)a$"
  if not digits then
    schema.fail({ "needs", "architecture" }, [['architecture' must be a number, such as 90, or a name such as "90a".]])
  end
  return tonumber(digits), true
end

---A loaded exercise, in the form that runner/course/exercise.c reads.
---@param exercise table
---@return table
local function summary_of(exercise)
  local definition, advice, links = exercise.definition, {}, {}
  for index, link in ipairs(definition.links or {}) do links[index] = { id = link.id, ["function"] = link.as } end
  local needs, benchmark = definition.needs or {}, definition.benchmark or { cases = {}, ceiling = false }
  local medals = benchmark.medals or MEDALS
  local architecture, is_specific = architecture_of(needs)
  for kind, text in pairs(definition.advice or {}) do table.insert(advice, { kind = kind, text = text }) end
  return {
    title = definition.title, needs_gpu = needs.gpu, libraries = needs.libraries,
    architecture = architecture, is_architecture_specific = is_specific,
    arguments = exercise.arguments, case_count = #exercise.cases,
    hints = definition.hints, advice = advice, unchecked = definition.unchecked, has_scene = definition.scene ~= nil,
    has_rules = has_rules(definition), has_code_rules = #(definition.code_rules or {}) > 0,
    wrong = answers_of(definition.wrong), honest = answers_of(definition.honest),
    benchmark_case_count = #benchmark.cases, baselines = answers_of(benchmark.baselines), sweeps = benchmark.sweep,
    has_ceiling = benchmark.ceiling ~= false, gold = medals.gold, silver = medals.silver, bronze = medals.bronze,
    given = definition.given, handed_in = definition.handed_in, parts = definition.parts,
    data_paths = exercise.data_paths, links = links, has_chat = definition.chat ~= nil,
  }
end

---@param request {path: string}
function engine.load(request)
  local definition, data_paths = data_files.run(request.path)
  schema.check("exercise", definition)
  local exercise, has_output = { definition = definition, arguments = {}, data_paths = data_paths }, definition.returns
  for index, given in ipairs(definition.arguments) do
    local argument = arguments.parse(given)
    exercise.arguments[index] = argument
    has_output = has_output or argument.role == "output" or argument.role == "updated"
  end
  if not has_output then schema.fail("arguments", "solve needs an output: a non-const array, or `returns`") end
  if definition.returns then table.insert(exercise.arguments, arguments.result(definition.returns)) end
  sense.check(exercise)
  files.check(definition, request.path:match "([^/]*)%.lua$")
  parts.check(exercise)
  exercise.cases = order_cases(exercise)
  observe_largest(exercise)
  if definition.scene then scene.check(exercise) end
  exercises[request.path] = exercise
  return summary_of(exercise)
end

---For grading: from now on the exercise's cases are those that the file at `path` returns. Rules see only
---those that are marked `observe`.
---@param request {path: string, exercise: string}
---@return {case_count: integer, data_paths: string[]}
function engine.replace_cases(request)
  local exercise, definition = exercises[request.exercise], {}
  for field, value in pairs(exercise.definition) do definition[field] = value end
  local list, data_paths = data_files.run(request.path)
  definition.cases = list
  schema.check("exercise", definition)
  exercise.definition = definition
  sense.check_expected(exercise)
  table.move(data_paths, 1, #data_paths, #exercise.data_paths + 1, exercise.data_paths)
  exercise.cases = order_cases(exercise)
  return { case_count = #exercise.cases, data_paths = exercise.data_paths }
end

---@param request {path: string, part: integer} 0 selects the whole exercise
function engine.select_part(request)
  exercises[request.path].selected_part = request.part > 0 and request.part or nil
  return {}
end

local function prepare_case(request)
  local exercise = exercises[request.path]
  local entry = exercise.cases[request.case]
  local selected = parts.selected(exercise, entry.parts)
  if #selected == 0 then return {} end
  math.randomseed(request.seed, request.case)
  local values, x = cases.prepare(native, exercise, entry.case, false)
  parts.ignore_other_outputs(exercise, selected, values)
  return {
    label = cases.label(exercise, entry.case), gpu_only = entry.case.gpu_only, number = request.case,
    observe = #parts.selected(exercise, entry.observers) > 0, values = values, input = x,
  }
end

---@param request {path: string, case: integer, seed: integer, for_gpu: boolean}
function engine.prepare(request)
  local entry = exercises[request.path].cases[request.case]
  return entry.case.gpu_only and not request.for_gpu and {} or prepare_case(request)
end

---A `gpu_only` case, for the simulator.
---@param request {path: string, case: integer, seed: integer}
function engine.prepare_large(request)
  local exercise = exercises[request.path]
  local entry = exercise.cases[request.case]
  if not entry.case.gpu_only or #parts.selected(exercise, entry.parts) == 0 then return {} end
  if entry.weight <= MOST_SIMULATED then return prepare_case(request) end
  return { label = cases.label(exercise, entry.case), gpu_only = true, too_large = true }
end

---@param request {path: string, seed: integer}
function engine.prepare_sample(request)
  local exercise = exercises[request.path]
  local benchmark = exercise.definition.benchmark
  local case = exercise.definition.sample or benchmark and benchmark.cases[1]
  if not case or not cases.can_sample(exercise) then return {} end
  local selected = parts.selected(exercise, parts.having(exercise, case))
  if #selected == 0 then return {} end
  math.randomseed(request.seed)
  local values, x = cases.prepare_sample(native, exercise, case)
  parts.ignore_other_outputs(exercise, selected, values)
  return { label = cases.label(exercise, case), values = values, input = x }
end

---@param request {path: string, case: integer, seed: integer}
function engine.prepare_benchmark(request)
  local exercise = exercises[request.path]
  local benchmark = exercise.definition.benchmark
  local case = benchmark.cases[request.case]
  math.randomseed(request.seed)
  local values, x = cases.prepare(native, exercise, case, true)
  return {
    label = cases.label(exercise, case), values = values, gpu_only = case.gpu_only,
    bytes = formula.evaluate(benchmark.bytes, x), flops = formula.evaluate(benchmark.flops, x),
    unit = benchmark.rate and benchmark.rate.unit, units = benchmark.rate and formula.evaluate(benchmark.rate.count, x),
  }
end

---A case so large that the GPU's work takes longer than the calls that start it.
---@param request {path: string, seed: integer}
function engine.prepare_timeline(request)
  local exercise = exercises[request.path]
  local definition = exercise.definition
  local sizes = definition.benchmark and definition.benchmark.cases
  local case = definition.timeline or sizes and sizes[#sizes] or exercise.cases[#exercise.cases].case
  math.randomseed(request.seed)
  return { label = cases.label(exercise, case), values = (cases.prepare(native, exercise, case, true)) }
end

---The case has sizes and scalars, but no data in its arrays.
---@param request {path: string, seed: integer}
function engine.prepare_chat(request)
  local exercise = exercises[request.path]
  local chat = exercise.definition.chat
  return { label = chat.repository, values = (cases.prepare_sample(native, exercise, chat.case)), chat = chat }
end

---@param request {path: string, seed: integer}
function engine.prepare_scene(request)
  local exercise = exercises[request.path]
  local given = exercise.definition.scene
  math.randomseed(request.seed)
  stage = scene.open(exercise)
  return {
    label = cases.label(exercise, given.case), values = stage.values, caption = given.caption,
    frames = given.frames, calls = given.calls or 1, panels = stage.shapes, pixels = given.frames and scene.draw(stage),
  }
end

---@param request {path: string, input: table<string, Array>, draws: boolean}
function engine.advance_scene(request)
  scene.advance(stage, request.input)
  return { values = stage.values, pixels = request.draws and scene.draw(stage) or nil }
end

local function run_of(request)
  local seen = request.observation or {}
  local full_size = request.full_size
  local run = {
    input = structs.viewed(exercises[request.path], request.input), launches = seen.launches or {},
    trace = seen.trace or {}, miss = request.miss, read_clock = seen.read_clock, unfinished = seen.unfinished,
    full_size = full_size and { input = full_size.input, launches = full_size.observation.launches },
  }
  return strict and strict.guard(run, exercises[request.path]) or run
end

---For an author: from now on a misspelt name in a rule is a mistake, and objections are kept.
function engine.make_strict()
  if strict then return {} end
  strict = require "cudalab.strict"
  strict.begin()
  return {}
end

---@param request {path: string}
---@return {keys: string?, figures: string?}
function engine.last_objection(request)
  return exercises[request.path].objection or {}
end

-- The exercise's own rules, and then those of each selected part that observes the case.
local function rules_for(exercise, case_number)
  local all = {}
  for index, rule in ipairs(exercise.definition.rules or {}) do all[index] = { rule, keys = { "rules", index } } end
  for number, part in ipairs(exercise.definition.parts or {}) do
    local observes = exercise.cases[case_number].observers[number] and (exercise.selected_part or number) == number
    for index, rule in ipairs(observes and part.rules or {}) do
      table.insert(all, { rule, keys = { "parts", number, "rules", index } })
    end
  end
  return all
end

---@param request {path: string, number: integer, input: Values, observation: table, full_size: table?}
function engine.apply_rules(request)
  local exercise = exercises[request.path]
  for _, rule in ipairs(rules_for(exercise, request.number)) do
    local run = run_of(request)
    places.forget()
    local objection = sense.objection(rule.keys, rule[1](run))
    if objection then
      if strict and not exercise.selected_part then
        exercise.objection = { keys = table.concat(rule.keys, "."), figures = strict.figures(run) }
      end
      objection.file = objection.file or places.file_of(run.launches, objection.line)
      return objection
    end
  end
  return {}
end

---@param request {path: string, code: Code}
function engine.apply_code_rules(request)
  if strict then strict.guard_code(request.code) end
  for index, rule in ipairs(exercises[request.path].definition.code_rules) do
    local objection = sense.objection({ "code_rules", index }, rule(request.code))
    if objection then return objection end
  end
  return {}
end

---@param request {path: string, input: Values, observation: table?, miss: Miss}
function engine.diagnose(request)
  local miss = request.miss
  function miss.matches(guess, factor)
    local absolute, relative = miss.absolute * (factor or 1), miss.relative * (factor or 1)
    for i = 0, miss.count - 1 do
      local value = guess(i)
      local close = not value or math.abs(miss.got[i] - value) <= absolute + relative * math.abs(value)
      if not close then return false end
    end
    return true
  end
  for _, diagnoses in ipairs { exercises[request.path].definition.diagnoses or {}, common_diagnoses } do
    for _, diagnosis in ipairs(diagnoses) do
      local cause = diagnosis(run_of(request))
      if cause then return { cause = tostring(cause) } end
    end
  end
  return {}
end

---@param request {observation: table}
function engine.order_work(request)
  local seen = request.observation
  return { spans = order.spans { launches = seen.launches or {}, trace = seen.trace or {} } }
end

return engine
