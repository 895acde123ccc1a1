-- The course's order. Ids are stable names, so an exercise can move without stranding anyone's progress.
return {
  format = 1,
  title = "CUDA from the top down",
  chapters = {
    {
      title = "First algorithms", folder = "01-first-algorithms",
      exercises = { "convert", "total", "saxpy", "median", "keep-above", "offsets", "crossover" },
    },
    {
      title = "First kernels", folder = "06-first-kernels",
      exercises = { "vector-add" },
    },
    {
      title = "Shared memory", folder = "09-shared-memory",
      exercises = { "transpose-padded" },
    },
  },
}
