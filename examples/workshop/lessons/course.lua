-- Every id but the last is borrowed from the built-in course. README.md has the timetable.
---@type Course
return {
  format = 1,
  name = "workshop",
  title = "CUDA in three hours",
  chapters = {
    { title = "Let the library do it", exercises = { "convert", "total" } },
    { title = "Your own kernels", exercises = { "one-block", "vector-add", "grid-stride", "coalesce" } },
    { title = "Threads that work together", exercises = { "histogram", "neighbour-swap", "peak-level" } },
  },
  tracks = {
    -- For a room that falls behind: the least that leads to the last exercise.
    essentials = { "total", "vector-add", "grid-stride", "histogram", "neighbour-swap", "peak-level" },
  },
}
