local lab = require "cudalab"
local rules = require "cudalab.rules"

-- None of them magnifies an error by much, so repeating one stays within the tolerance.
local FORMULAS = {
  { "0.5f * x + 1.0f", function(x) return 0.5 * x + 1 end },
  { "x * (1.0f - x)", function(x) return x * (1 - x) end },
  { "cosf(x)", math.cos },
  { "sqrtf(x + 2.0f)", function(x) return math.sqrt(x + 2) end },
  { "x < 0.5f ? 1.0f - x : x", function(x) return x < 0.5 and 1 - x or x end },
  { "x / (1.0f + x * x)", function(x) return x / (1 + x * x) end },
}

local function case(which, n, steps)
  return { which = which, n = n, steps = steps, note = FORMULAS[which][1] }
end

local function spell(characters, x)
  local text = FORMULAS[x.which][1]
  for i = 0, #text do characters[i] = text:byte(i + 1) or 0 end
end

local LOAD = "check(cuModuleLoadData(&module, compile(source).data()));"

return lab.exercise {
  title = "Compiling while the program runs",
  needs = { gpu = true, libraries = { {
    name = "NVRTC", header = "nvrtc.h",
    install = "It comes with the full CUDA Toolkit, and as conda-forge's cuda-nvrtc-dev package.",
  } } },
  arguments = {
    { "const char* formula", memory = "host", fill = lab.computed(spell),
      size = function(x) return #FORMULAS[x.which][1] + 1 end },
    { "float* values", size = "n", fill = lab.uniform(0, 1) },
    { "int n" },
    { "int steps" },
  },
  cases = { case(1, 1, 1), case(2, 33, 1), case(3, 256, 2), case(4, 257, 3), case(5, 1025, 2), case(6, 100003, 5) },
  reference = function(x)
    local apply, values = FORMULAS[x.which][2], x.values
    for i = 0, x.n - 1 do
      for _ = 1, x.steps do values[i] = apply(values[i]) end
    end
  end,
  tolerance = lab.rounded("8 * steps", 2),
  hints = {
    "Which steps depend only on `formula`, and which must happen once for each of the `steps`?",
    "Join three strings: the kernel up to `values[i] = `, the formula, and the rest. Mark the kernel "
      .. "`extern \"C\"`. Compile and load it once. The array of arguments holds the *address* of each, so its "
      .. "first entry is `&values`. If the compile fails, print the log.",
    [[
```cpp
std::string source = /* start */ + std::string(formula) + /* end */;
// nvrtcCreateProgram, nvrtcCompileProgram, nvrtcGetCUBINSize, nvrtcGetCUBIN
// cuModuleLoadData, cuModuleGetFunction
void* arguments[] = {/* two addresses */};
for (int step = 0; step < steps; step++) check(cuLaunchKernel(/* ... */));
// cuCtxSynchronize, cuModuleUnload
```]],
  },
  rules = {
    rules.calls("^nvrtcCompileProgram", 1, 1, "Compile the formula with NVRTC, once, before the first step."),
    rules.calls("^cu%u%l+Load", 1, 1, "Load the compiled code once, with `cuModuleLoadData`."),
    rules.calls("^cuLaunch", 1, nil, "Launch the loaded kernel with `cuLaunchKernel`."),
  },
  diagnoses = {
    function(run)
      local x = run.input
      if x.which > 1 and run.miss.matches(function(i) return FORMULAS[1][2](x.values[i]) end) then
        return "These are the results of `0.5f * x + 1.0f`. Each call brings a new formula, and needs a new kernel."
      elseif x.steps > 1 and run.miss.matches(function(i) return FORMULAS[x.which][2](x.values[i]) end) then
        return ("The formula was applied once, not %d times."):format(x.steps)
      end
    end,
  },
  wrong = {
    { name = "one step", edits = { { "step < steps", "step < 1" } }, finding = "wrong-result", says = "applied once" },
    { name = "a compile for each step", finding = "technique",
      edits = { { LOAD, "for (int step = 0; step < steps; step++) " .. LOAD } } },
  },
}
