local lab = require "cudalab"
local rules = require "cudalab.rules"

return lab.exercise {
  title = "Your first call on the GPU",
  arguments = {
    { "const thrust::universal_vector<float>& celsius", size = "n", fill = lab.uniform(-40, 50) },
    { "thrust::universal_vector<float>& fahrenheit", size = "n" },
  },
  cases = lab.sizes "n",
  reference = function(x)
    for i = 0, x.n - 1 do x.fahrenheit[i] = x.celsius[i] * 1.8 + 32 end
  end,
  tolerance = lab.rounded(4, 122),
  hints = {
    "The loop's body says what happens to one temperature. Which part of the lesson's example plays that role?",
    "`thrust::transform` takes a policy, the start and the end of the input, the start of the output, and a "
      .. "lambda. The lambda receives one temperature and *returns* the converted one; it uses no index.",
    [[
```cpp
thrust::transform(thrust::device, /* input start, input end */, /* output start */,
                  [] __host__ __device__ (float c) { return /* c in Fahrenheit */; });
```]],
  },
  rules = { rules.on_device "4 * n" },
  diagnoses = {
    function(run)
      if run.miss.matches(function(i) return run.input.celsius[i] + 32 end) then
        return "Each value is Celsius plus 32. In C++, `9 / 5` divides integers and gives 1; write `1.8f`."
      end
    end,
  },
  wrong = {
    { name = "integer division", edits = { { "c * 1.8f", "9 / 5 * c" } },
      finding = "wrong-result", says = "divides integers" },
    { name = "the host policy", edits = { { "thrust::device,", "thrust::host," } }, finding = "technique" },
    { name = "an unmarked lambda", edits = { { "[] __host__ __device__ (", "[](" } },
      finding = "compile", says = "only on the CPU" },
  },
  benchmark = {
    cases = { { n = 1 << 26 }, { n = 1 << 23 } },
    bytes = "8 * n",
    flops = "2 * n",
    baselines = { lab.cpu "convert.cu" },
  },
}
