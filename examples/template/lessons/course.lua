-- The course's order. An id with no lesson in this folder, such as vector-add, is borrowed from the
-- built-in course; `cudalab list` shows those.
---@type Course
return {
  format = 1,
  name = "template", -- learners' files and progress are kept under this name
  title = "A course to begin from",
  chapters = {
    {
      title = "First steps",
      exercises = { "scale" },
    },
  },
}
