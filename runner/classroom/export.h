// Grades as files: grades.csv, grades.json, and a results.json of Gradescope's for each learner.
#pragma once

#include "classroom/grading.h"

json_t *export_json(const GradingPlan *plan, const Grades *grades);
// With `alone` there is one learner, whose results.json goes in the output folder itself.
bool export_write(const GradingPlan *plan, const Grades *grades, bool alone, Error *error);

// Adds a quoted cell that a spreadsheet takes neither for a formula nor for a number or a date.
void export_add_cell(Text *csv, const char *text);
