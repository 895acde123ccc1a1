local lab = require "cudalab"
local rules = require "cudalab.rules"
local scenery = require "cudalab.scenery"

local function clamped(x, row, col)
  return x["in"][math.min(math.max(row, 0), x.rows - 1) * x.cols + math.min(math.max(col, 0), x.cols - 1)]
end

local function bordered(x, row, col)
  return (row < 0 or row >= x.rows or col < 0 or col >= x.cols) and 0 or x["in"][row * x.cols + col]
end

local function point_of(x, i)
  return (i // x.new_cols + 0.5) * x.rows / x.new_rows, (i % x.new_cols + 0.5) * x.cols / x.new_cols
end

local function blend(x, i, pixel)
  local down, across = point_of(x, i)
  local row, col = math.floor(down - 0.5), math.floor(across - 0.5)
  local lower, right = down - 0.5 - row, across - 0.5 - col
  local function along(r) return (1 - right) * pixel(x, r, col) + right * pixel(x, r, col + 1) end
  return (1 - lower) * along(row) + lower * along(row + 1)
end

local function nearest(x, i)
  local down, across = point_of(x, i)
  return clamped(x, math.floor(down), math.floor(across))
end

return lab.exercise {
  title = "Between the pixels",
  needs = { gpu = true },
  arguments = {
    { "const float* in", size = "rows * cols", columns = "cols", fill = lab.uniform(0.25, 1) },
    { "float* out", size = "new_rows * new_cols", columns = "new_cols" },
    { "int rows" },
    { "int cols" },
    { "int new_rows" },
    { "int new_cols" },
  },
  cases = {
    { rows = 2, cols = 3, new_rows = 4, new_cols = 9, ["in"] = { 0.25, 1, 0.5, 0.75, 0.25, 1 } },
    { rows = 1, cols = 1, new_rows = 9, new_cols = 7 },
    { rows = 31, cols = 33, new_rows = 31, new_cols = 33 },
    { rows = 1, cols = 70, new_rows = 3, new_cols = 257 },
    { rows = 97, cols = 65, new_rows = 33, new_cols = 31 },
    { rows = 48, cols = 75, new_rows = 131, new_cols = 257 },
  },
  reference = function(x)
    for i = 0, x.new_rows * x.new_cols - 1 do x.out[i] = blend(x, i, clamped) end
  end,
  -- The hardware's weights have eight bits after the point, on each of two axes.
  tolerance = { absolute = 3 / 256 },
  scene = {
    caption = "A picture of 24 × 18 pixels, enlarged. Blending smooths its squares away.",
    case = {
      rows = 18, cols = 24, new_rows = scenery.HEIGHT, new_cols = scenery.WIDTH,
      ["in"] = scenery.painted(24, scenery.grey),
    },
    panels = scenery.before_and_after("in", "out"),
  },
  hints = {
    "The map in the text differs from your picture in two settings. What should lie between its pixels, and what "
      .. "beyond its edges?",
    "The array is `cols` wide and `rows` high. Choose `cudaFilterModeLinear` and `cudaAddressModeClamp`, and give "
      .. "the kernel the texture object in place of `in`. The starter's `x` and `y` need no change.",
    [[
```cpp
out[row * new_cols + col] = tex2D<float>(picture, x, y);
...
/* make the array, copy into it, make the texture */
stretch<<<blocks, threads>>>(picture, out, rows, cols, new_rows, new_cols);
cudaDeviceSynchronize();
/* destroy the texture, free the array */
```]],
  },
  rules = {
    rules.calls("^cudaCreateTextureObject", 1, nil, "Read the picture through a texture object."),
    rules.calls("^cudaDestroyTextureObject", 1, nil, "Destroy the texture once the kernel has finished."),
    function(run)
      local arrays = 0
      for _, entry in ipairs(run.trace) do
        if entry.call:find "^cudaMalloc.*Array" then arrays = arrays + 1 end
        if entry.call:find "^cudaFree.*Array" then arrays = arrays - 1 end
      end
      if arrays > 0 then return "A CUDA array was never freed.", "Call `cudaFreeArray` before you return." end
    end,
  },
  diagnoses = {
    function(run)
      local x, miss = run.input, run.miss
      if miss.matches(function(i) return nearest(x, i) end) then
        return "Each value is the nearest pixel, with no blending. Read a texture whose filter mode is "
          .. "`cudaFilterModeLinear`."
      elseif miss.matches(function(i) return blend(x, i, bordered) end) then
        return "The edges fade towards zero. Use `cudaAddressModeClamp` on both axes."
      elseif miss.zeros > 0 then
        return "Zeros suggest that the copy did not fill the array. `cudaMallocArray` takes the width first, in "
          .. "pixels. `cudaMemcpy2DToArray` takes the pitch and the width in bytes. Check what each call returns."
      end
    end,
  },
  wrong = {
    { name = "point filtering", edits = { { "FilterModeLinear", "FilterModePoint" } },
      finding = "wrong-result", says = "no blending" },
    { name = "a border of zeros", edits = { { "ModeClamp", "ModeBorder" } }, finding = "wrong-result", says = "fade" },
    { name = "blending by hand", file = "resample.by-hand.cu", finding = "technique" },
  },
}
