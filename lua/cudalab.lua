-- What a lesson uses to describe an exercise. docs/lessons.md is the reference.

---An array of numbers, indexed from 0 as in CUDA. `#array` is its length.
---@class Array
---@field [integer] number
---@field resize fun(self: Array, count: integer) shortens an output to the length that is expected

---A case's parameters, with each argument of `solve` under its own name.
---@alias Values table<string, any>

---A number, Lua source such as "rows * cols", or a function of the case.
---@alias Formula number|string|fun(x: Values): number

---@class Generator
---@field generator "uniform"|"integers"|"ramp"|"runs"|"power_law"|"patches"|"band"|"computed"|"members"

---@class Tolerance
---@field absolute? Formula
---@field relative? Formula

---@class Argument
---@field [1] string the C++ declaration, such as "const float* a"
---@field size? Formula items in an array
---@field columns? Formula makes messages show [row][column]
---@field fill? Generator|Array|fun(x: Values): Generator without one, an array is an output
---@field memory? "device"|"managed"|"pinned"|"host" where a pointer points; "device" by default
---@field element? string the number type inside a struct, such as "float"
---@field lanes? integer how many numbers the struct holds
---@field members? string[] of a struct of mixed types, in order: { "float3 position", "int id" }
---@field alignment? integer that struct's alignas, if it has one
---@field scratch? boolean `solve` may leave anything in it
---@field unordered? boolean any order of the expected values is right
---@field whole? boolean every right answer touches each of its items, whatever the data
---@field starts_on_host? boolean a benchmark leaves this managed memory with the CPU
---@field tolerance? Tolerance

---One source line of a launch. It also has the counts of docs/observations.md.
---@class Line
---@field line integer
---@field file? string the learner's header that holds it; absent for the file that was compiled

---One kernel launch. It also has each count of docs/observations.md that is not zero.
---@class Launch
---@field name string
---@field library? boolean a kernel of Thrust's or CUB's
---@field grid integer[] three numbers, from index 1
---@field block integer[]
---@field cluster integer[] blocks to a cluster, 1 along each axis without one
---@field opcodes? string[] on a GPU: as a Kernel's
---@field repeatable? string[]
---@field threads integer
---@field shared_bytes integer
---@field lines Line[] the counts for each source line
---@field buffers table<string, table> the counts for each array
---@field [string] any

---What a rule or a diagnosis is given. docs/observations.md describes `launches` and `trace`.
---@class Run
---@field input Values the case as `solve` received it
---@field launches Launch[] they have no counts when only a GPU ran
---@field trace table[]
---@field full_size? {input: Values, launches: Launch[]} the shapes of the launches for the benchmark, on a large card
---@field read_clock? boolean `solve` asked for the time between two events
---@field unfinished? boolean `solve` returned without waiting for all its work
---@field miss Miss for a diagnosis only: the output that is wrong

---@class Miss
---@field name string the argument, or "result"
---@field got Array
---@field expected Array
---@field count integer values compared
---@field wrong integer
---@field first integer index of the first wrong value
---@field last integer
---@field unwritten integer wrong values that were never written
---@field nans integer wrong values that were written, as NaN
---@field zeros integer wrong values that are zero
---@field columns? integer
---@field absolute number the tolerance
---@field relative number
---@field matches fun(guess: (fun(i: integer): number?), factor: number?): boolean whether `guess` predicts `got`

---Returns nothing if satisfied; else what was seen, what to try, and a source line if there is one. A fourth
---result names the header that holds the line, or is the entry of `launch.lines` itself.
---@alias Rule fun(run: Run): string?, string?, integer?, (string|Line)?

---A kernel in an answer's PTX, with the functions that it may call.
---@class Kernel
---@field name string
---@field library boolean it is Thrust's or CUB's
---@field opcodes string[] each kind of instruction, such as "tex.2d.v4.f32.f32"
---@field repeatable string[] those that one thread might execute more than once

---An answer as it was compiled.
---@class Code
---@field imports string[] the functions of other libraries that it can call
---@field kernels Kernel[]

---Returns what a Rule does. It must object only to code that cannot possibly use the idea.
---@alias CodeRule fun(code: Code): string?, string?, integer?, string?

---Returns the likely cause, or nothing if it does not apply.
---@alias Diagnosis fun(run: Run): string?

---@alias FindingKind
---| "wrong-result"
---| "technique"
---| "compile"
---| "crash"
---| "out-of-bounds"
---| "misaligned"
---| "uninitialized"
---| "race"
---| "barrier"
---| "warp-mask"
---| "host-pointer"
---| "device-pointer"
---| "launch"
---| "stream-order"
---| "aliasing"
---| "not-finite"
---| "argument"

---@class Answer
---@field name string
---@field edits? string[][] pairs of (text that occurs once, its replacement), applied to the solution
---@field from? string start from this exercise's solution instead
---@field file? string start from this file beside the solution instead
---@field finding? FindingKind wrong answers: the kind of finding it must get
---@field says? string wrong answers: text that the finding must contain
---@field needs_gpu? boolean it is only tried on a GPU
---@field by_code? boolean wrong answers: a code rule refuses it, which needs no GPU
---@field passes? string[] wrong answers: exactly the parts that it still passes

---@class Baseline
---@field role "cpu"|"library"|"rung"
---@field label string
---@field file? string
---@field from? string
---@field edits? string[][]

---@class Medals
---@field gold number
---@field silver number
---@field bronze number

---@class Link
---@field id string an exercise with no other files
---@field as string the name by which its `solve` is called

---@class ModelFile
---@field name string
---@field bytes integer
---@field sha256 string

---@class Chat
---@field repository string on the Hugging Face Hub
---@field revision string
---@field weights ModelFile in the safetensors format
---@field tokenizer ModelFile a byte-level BPE
---@field tensors table<string, string[]> for each array of `solve`, the tensors that fill it, in order
---@field case Values the model's shape, and a value for each scalar
---@field positions integer how many tokens the case's cache holds
---@field before string the text that goes before a prompt
---@field after string
---@field stop string the token that ends an answer

---@class Rate
---@field unit string such as "token"
---@field count Formula how many a call of `solve` makes

---@class Benchmark
---@field cases Values[] largest first; the first that fits the card is used
---@field bytes? Formula the least traffic the task needs
---@field flops? Formula
---@field rate? Rate gives speeds in units of its own
---@field sweep? boolean time every case, and show a table
---@field ceiling? boolean false where the plain ceilings do not apply, as on tensor cores
---@field baselines? Baseline[]
---@field medals? Medals shares of the solution's speed

---@class Panel
---@field title? string
---@field array? string the argument to show, row after row
---@field draw? fun(x: Values, pixels: number[]) or else this fills `pixels`, from index 0; all start at `low`
---@field before? boolean show the array as it was first given to `solve`
---@field width? Formula in pixels; the array's `columns` by default
---@field height? Formula as many rows as the array has by default
---@field palette? "grey"|"heat"|"cells"|"stars"|"rgb" "grey" by default; "rgb" takes three numbers for a pixel
---@field low? number the values at the palette's ends; 0 and 1 by default
---@field high? number

---@class Scene
---@field caption string
---@field case Values as one of `cases`
---@field panels Panel[] drawn side by side
---@field frames? integer how many follow the starting state; without it, one call gives one picture
---@field calls? integer of `solve` for each frame; 1 by default
---@field step? fun(x: Values) after each call: turns what `solve` left in `x` into the next call's inputs

---@class Library
---@field name string
---@field header string such as "cufft.h"
---@field install string tells a learner who lacks it how to get it
---@field python? string the Python package that brings it, such as "torch"
---@field link? string[] the shared objects that an answer is linked to, such as "torch_cuda"

---@class Needs
---@field gpu? boolean the simulator cannot run it
---@field architecture? integer|string the least compute capability, such as 90; or "90a", for that one alone
---@field libraries? Library[]

---Some of a lab's cases, outputs and rules, which earn points by themselves.
---@class Part
---@field name string
---@field points number
---@field cases? fun(case: Values): boolean? whether it has that case; it has all by default
---@field outputs? string[] those that it checks; all by default
---@field rules? Rule[] besides the exercise's own

---@class Chapter
---@field title string
---@field folder? string under lessons/, kernels/ and solutions/
---@field exercises string[] ids; one with no lesson file is borrowed from the built-in course

---What lessons/course.lua returns.
---@class Course
---@field format 1
---@field name? string its folder in a workspace; the course folder's name by default
---@field title string
---@field chapters Chapter[]
---@field tracks? table<string, string[]> shorter ways through the course, for `cudalab next --track`

---@class Exercise
---@field title string
---@field arguments Argument[]
---@field returns? string the C++ type that `solve` returns
---@field cases Values[]
---@field reference? fun(x: Values): number? fills the outputs, and returns what `solve` must
---@field tolerance? Tolerance
---@field hints string[]
---@field rules? Rule[]
---@field code_rules? CodeRule[]
---@field diagnoses? Diagnosis[]
---@field advice? table<string, string> replaces the advice on a kind of finding
---@field sample? Values the case to sample in place of the benchmark's largest
---@field unchecked? string[] what the task asks for and nothing checks; a pass names each
---@field wrong? Answer[]
---@field honest? Answer[] other answers that must pass
---@field benchmark? Benchmark
---@field scene? Scene what the `result` picture shows
---@field timeline? Values the case that the `timeline` picture runs on a GPU; the last benchmark case by default
---@field needs? Needs
---@field given? string[] files beside the starter that the learner gets, and cannot change
---@field handed_in? string[] files beside the starter that the learner edits, besides ID.cu
---@field links? Link[] earlier exercises whose answers `solve` may call
---@field chat? Chat the language model that `cudalab chat` runs on `solve`
---@field parts? Part[] for partial credit

local formula = require "cudalab.formula"

---@class cudalab
local lab = {}

local FLOAT_EPSILON = 2 ^ -23

-- A generator reaches the runner as JSON, in which an infinity or a NaN would silently become 0.
local function expect_finite(...)
  for _, number in ipairs { ... } do
    if type(number) == "number" and number - number ~= 0 then
      error("a generator's numbers must be finite; for an infinity or a NaN, use lab.computed or a list", 0)
    end
  end
end

local function expect_range(low, high)
  expect_finite(low, high)
  if low > high then error("a generator takes two numbers, the lower first", 0) end
end

local function expect_count(value, name)
  local count = math.tointeger(value)
  if not count or count < 1 then error(("a generator's `%s` must be a whole number of 1 or more"):format(name), 0) end
  return count
end

---Marks the table as an exercise, so that an editor completes its fields.
---@param definition Exercise
---@return Exercise
function lab.exercise(definition)
  return definition
end

---Random reals.
---@param low number
---@param high number
---@return Generator
function lab.uniform(low, high)
  expect_range(low, high)
  return { generator = "uniform", a = low, b = high }
end

---Random whole numbers, both ends included.
---@param low integer
---@param high integer
---@return Generator
function lab.integers(low, high)
  expect_range(low, high)
  return { generator = "integers", a = low, b = high }
end

---start, start + step, start + 2 step, ..., each `times` times.
---@param start number
---@param step number
---@param times? integer
---@return Generator
function lab.ramp(start, step, times)
  expect_finite(start, step)
  return { generator = "ramp", a = start, b = step, length = times or 1 }
end

---@param value number
---@return Generator
function lab.constant(value)
  return lab.ramp(value, 0)
end

---Sorted keys from 0, in runs of random length around `length`.
---@param length integer
---@return Generator
function lab.runs(length)
  return { generator = "runs", length = length }
end

---Whole numbers that rise from `first`, at index 0, to `last`, at index `steps`. A step that is twice as large is half
---as common, and many are 0. They suit the offsets of a graph's rows, or sorted keys in clusters.
---@param first integer
---@param last integer
---@param steps integer
---@param rarest? integer the largest steps come about once in this many; `steps` by default
---@return Generator
function lab.power_law(first, last, steps, rarest)
  expect_range(first, last)
  return { generator = "power_law", a = first, b = last, steps = expect_count(steps, "steps"),
    length = expect_count(rarest or steps, "rarest") }
end

---Random whole numbers, both ends included, in runs. Most runs are short, and most items are in long ones.
---@param low integer
---@param high integer
---@param longest integer a run is longer only where its neighbour drew the same number
---@return Generator
function lab.patches(low, high, longest)
  expect_range(low, high)
  return { generator = "patches", a = low, b = high, length = expect_count(longest, "longest") }
end

---`slope` times the index, rounded down, plus a random whole number below `width`: the columns of a banded matrix.
---@param slope number
---@param width integer
---@return Generator
function lab.band(slope, width)
  expect_finite(slope)
  if slope < 0 then error("a band's slope must be 0 or more", 0) end
  return { generator = "band", a = slope, b = expect_count(width, "width") - 1 }
end

---Another generator with up to four values placed by hand.
---@param generator Generator
---@param values table<integer, number> by index
---@return Generator
function lab.planted(generator, values)
  local result = { planted = {} }
  for key, value in pairs(generator) do
    if key ~= "planted" then result[key] = value end
  end
  for at, value in pairs(values) do
    expect_finite(value)
    table.insert(result.planted, { at = at, value = value })
  end
  if #result.planted > 4 then error("at most four values can be planted; use lab.computed", 0) end
  return result
end

---Data that Lua computes; `math.random` follows the attempt's seed. In a benchmark it stays the same
---from run to run, and `x` holds no generated arrays.
---@param compute fun(array: Array, x: Values)
---@return Generator
function lab.computed(compute)
  return { generator = "computed", compute = compute }
end

---Structs, with a generator, a number, a list or a file's values for each member. The others are zeros.
---@param members table<string, Generator|Array|number|number[]>
---@return Generator
function lab.members(members)
  return { generator = "members", members = members }
end

---Cases for one length: the awkward small sizes, a prime, and a large prime for the GPU alone.
---@param name string the parameter, usually "n"
---@param largest_simulated? integer the case that rules see; 10007 by default
---@param largest? integer 300007 by default
---@return Values[]
function lab.sizes(name, largest_simulated, largest)
  local cases = {}
  for _, size in ipairs { 1, 2, 31, 33, 255, 256, 257, 1000, 1025, largest_simulated or 10007 } do
    table.insert(cases, { [name] = size })
  end
  table.insert(cases, { [name] = largest or 300007, gpu_only = true })
  return cases
end

---Tolerance for a few float operations.
---@param operations Formula how many roundings lead to one result
---@param size Formula how large the numbers get on the way
---@return Tolerance
function lab.rounded(operations, size)
  return {
    absolute = function(x)
      return FLOAT_EPSILON * formula.evaluate(operations, x) * formula.evaluate(size, x)
    end,
  }
end

---Tolerance for a float sum in any order. Its roundings go both ways, so they grow as a square root.
---@param terms Formula
---@param size Formula how large the running sum gets
---@return Tolerance
function lab.summed(terms, size)
  return lab.rounded(function(x) return math.sqrt(formula.evaluate(terms, x)) + 4 end, size)
end

---A baseline that g++ -O2 builds for one CPU thread. Thrust in it runs on its CPU back end.
---@param file string beside the solution
---@param name? string what it uses, such as "std::sort"
---@return Baseline
function lab.cpu(file, name)
  return { role = "cpu", label = (name or "CPU") .. ", 1 thread, -O2", file = file }
end

---@param label string such as "cub::DeviceReduce"
---@param file string beside the solution
---@return Baseline
function lab.library(label, file)
  return { role = "library", label = label, file = file }
end

---A simpler way to do the same task, with the same signature.
---@param label string an exercise's id; or any label, with `file`
---@param file? string beside the solution
---@return Baseline
function lab.rung(label, file)
  return { role = "rung", label = label, file = file, from = not file and label or nil }
end

---The solution with edits, as a baseline.
---@param label string
---@param edits string[][]
---@return Baseline
function lab.variant(label, edits)
  return { role = "rung", label = label, edits = edits }
end

return lab
