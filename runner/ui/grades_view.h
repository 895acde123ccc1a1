// What `class grade` says when it is done.
#pragma once

#include "classroom/grading.h"
#include "ui/page.h"

void grades_view(Page *page, const GradingPlan *plan, const Grades *grades, bool alone);
