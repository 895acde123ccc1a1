# shellcheck shell=bash

LESSON=course/lessons/twice.lua

# broken_by SED_SCRIPT MESSAGE
broken_by() {
    sed "$1" "$ROOT/checks/fixtures/$LESSON" >"$LESSON"
    expect 3 cudalab check twice --course course --file course/solutions/twice.cu
    says "$2"
}

test_verify_proves_a_course() {
    own_course
    expect 0 cudalab author verify twice --course course
    says '5 passed, 0 failed, 0 skipped'
    sed -i 's/finding = "wrong-result"/finding = "race"/' "$LESSON"
    cp course/solutions/twice.cu course/kernels/twice.cu
    expect 1 cudalab author verify twice --course course
    says "expected that 'thrice' gets race"
    says 'twice.lua:17: change its edits'
    says 'expected that the starter compiles and does not pass, but it passes'
    says 'but it fails with n = 1'
}

test_verify_points_at_the_rule_that_refuses_the_solution() {
    own_course
    sed -i 's/rules.own_kernel "4 \* n"/rules.launches_at_most(1),\nrules.own_kernel "64 * n"/' "$LESSON"
    expect 1 cudalab author verify twice --course course --only-solutions
    says 'only 400 of the 6400 bytes'
    says 'twice.lua:17: this rule objected. Its "64 * n" is 6400 here.'
    never_says 'The CPU did'
    sed -i 's/64 \* n/4 * n/; s/n = 100/n = 15/' "$LESSON"
    expect 1 cudalab author verify twice --course course --only-solutions
    says '"many threads" means 32 or more'
    says 'a larger case'
}

test_verify_finds_a_misspelt_count_that_a_learner_gets_past() {
    own_course
    sed -i 's/rules.own_kernel "4 \* n"/function(run) if run.launches[1].barrier == 0 then return "No." end end/' "$LESSON"
    expect 0 cudalab check twice --course course --file course/solutions/twice.cu
    sed -i 's/^  wrong = .*/  honest = { { name = "again" } },/' "$LESSON"
    expect 1 cudalab author verify twice --course course
    says "twice.lua:16: 'barrier' is not a field of a launch. Did you mean 'barriers'?"
    says "'again' passes, but it meets the same mistake"
    says " $(grep -c 'expected that' out) failed"
}

test_verify_compiles_what_only_a_gpu_would_run() {
    own_course
    echo 'not C++' | tee course/solutions/bad.cu >course/solutions/bad.cpp
    sed -i 's/lab.cpu "twice.cpu.cpp"/&, lab.cpu("bad.cpp", "serial"), lab.rung("x", "bad.cu"), lab.rung "twice"/
        s/^  wrong = { /&{ name = "large", file = "bad.cu", finding = "race", needs_gpu = true }, /' "$LESSON"
    expect 1 cudalab author verify twice --course course --backend sim
    says "the baseline 'x' is right, but it does not compile"
    says 'twice.lua:18: make this answer compile'
    says '5 passed, 3 failed, 1 skipped'
}

test_verify_runs_a_cpu_baseline_without_a_gpu() {
    own_course
    local baseline=course/solutions/twice.cpu.cpp
    sed -i 's/2 \* in/3 * in/' "$baseline"
    expect 1 cudalab author verify twice --course course --backend sim
    says 'is right, but it fails with n = 1'
    sed -i 's/3 \* in/2 * in/; 1i #include <cuda_runtime_api.h>
        s/^void solve.*{/& if (n < 0) cudaDeviceSynchronize();/' "$baseline"
    expect 0 cudalab author verify twice --course course --backend sim
    sed -i 's/n < 0/n > 0/' "$baseline"
    expect 1 cudalab author verify twice --course course --backend sim
    says cudaDeviceSynchronize
}

test_verify_takes_own_exercises_first_and_shows_progress() {
    own_course
    sed -i 's/"twice", "vector-add"/"vector-add", "twice"/' course/lessons/course.lua
    expect 0 env TERM=xterm script -qec "$(printf %q "$BUILT/cudalab") author verify --course course" /dev/null
    says 'Check 1 of 7: twice'
    same "$(grep -ao '[a-z-]*: [0-9]* checks' out | xargs)" 'twice: 5 checks vector-add: 2 checks'
}

test_a_lesson_that_the_list_does_not_lead_to() {
    own_course
    local list=course/lessons/course.lua command
    sed -i 's/"twice", //' "$list"
    for command in verify new; do
        expect 2 cudalab author "$command" twice --course course
        says 'twice.lua exists, but the course does not list it. Add "twice" to'
    done
    sed -i 's/exercises = { /folder = "day", &"twice", /' "$list"
    expect 3 cudalab author verify twice --course course
    says "the lesson 'twice' lies at $(realpath "$LESSON")"
    expect 2 cudalab author new twice --course course
    says "lies at $(realpath "$LESSON")"
    [ ! -e course/lessons/day ] || fail "a template was written"
    mkdir course/lessons/day && mv course/lessons/twice.* course/lessons/day
    expect 1 cudalab author verify twice --course course
    says "the starter of 'twice' lies at $(realpath course/kernels/twice.cu). Move it."
    touch course/lessons/vector-add.lua
    expect 1 cudalab author verify vector-add --course course --only-solutions
    says 'so the built-in one is used'
}

test_a_command_inside_a_course_folder_mentions_the_option() {
    own_course
    cd course/lessons || exit
    expect 2 cudalab author verify twice
    says "add --course $(realpath ..)"
    expect 2 cudalab author verify twise --course ..
    says "The nearest is 'twice'"
}

test_verify_catches_a_weak_checker() {
    own_course
    sed -i 's/{ "int\* out", size = "n"/&, tolerance = { absolute = 5000 }/' "$LESSON"
    expect 1 cudalab author verify twice --course course --only-solutions
    says 'all zeros passes'
    sed -i 's/absolute = 5000/relative = 0.6/' "$LESSON"
    expect 1 cudalab author verify twice --course course --only-solutions
    says "a copy of 'in' passes"
}

test_mistakes_in_a_lesson_have_a_file_and_a_line() {
    own_course
    broken_by 's/hints = {/hints = {{{/' "course/lessons/twice.lua:"
    broken_by 's/hints =/hnts =/' "twice.lua:15: the exercise has no field 'hnts'. Did you mean 'hints'?"
    broken_by 's/x.n - 1 do/x.n do/' 'twice.lua:13: index 1 is outside an array of 1 numbers'
    broken_by 's/"int\* out", size = "n"/"int* out", size = "m"/' "twice.lua:8: the formula \"m\" fails"
    broken_by 's/const int\* in/const Thing* in/' "twice.lua:7: 'Thing' is not a number type"
    broken_by 's/"4 \* n"/(function() error "no" end)/' 'twice.lua:16: no'
}

test_lessons_cannot_reach_the_machine_or_run_away() {
    own_course
    for name in os io debug load dofile package; do
        broken_by "1i local _ = $name.anything" "twice.lua:1: attempt to index a nil value (global '$name')"
    done
    broken_by '1i while true do pcall(function() while true do end end) end' 'twice.lua:1: stopped after'
    broken_by '1i local _ = ("x"):rep(1 << 30)' 'more than 512 MB'
    printf '\033Lua' >"$LESSON"
    expect 3 cudalab hint twice --course course
    says 'binary chunk'
}

test_one_broken_lesson_does_not_stop_the_course() {
    own_course
    echo 'return 1 +' >"$LESSON"
    expect 0 cudalab list --course course
    says 'this lesson is broken'
    expect 0 cudalab next --course course
    says 'A grid of blocks'
}

test_a_lesson_that_lacks_a_file() {
    local file
    for file in lessons/twice.md kernels/twice.cu solutions/twice.cu; do
        rm -rf course && own_course && rm "course/$file"
        expect 1 cudalab author verify twice --course course
        says "$file is missing. Write the"
    done
}

test_a_lesson_in_another_encoding_names_the_cause() {
    own_course
    printf 'Doubling.\n\nD\xe9j\xe0 vu.\n' >course/lessons/twice.md
    expect 1 cudalab author verify twice --course course
    says 'twice.md:3: this line is not UTF-8'
    sed -i 's/short = {/& "gone",/' course/lessons/course.lua
    expect 0 cudalab next twice --course course
    says 'Doubling.'
    cp "$ROOT/checks/fixtures/course/lessons/course.lua" course/lessons
    iconv -t UTF-16 "$ROOT/checks/fixtures/$LESSON" >"$LESSON"
    expect 3 cudalab author verify twice --course course
    says UTF-16
}

test_a_course_saved_on_windows() {
    own_course
    sed -i 's/{ "2 \* in", "3 \* in" }/{ [=[2 * in[i];\n}]=], [=[3 * in[i];\n}]=] }/' "$LESSON"
    grep -q '^}]=], ' "$LESSON"
    sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' course/*/*
    expect 0 cudalab author verify twice --course course
    expect 0 cudalab next --course course
    never_says '^M'
    never_says 'That was doubling'
}
