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
    says '4 passed, 0 failed, 1 skipped'
    sed -i 's/finding = "wrong-result"/finding = "race"/' "$LESSON"
    cp course/solutions/twice.cu course/kernels/twice.cu
    expect 1 cudalab author verify twice --course course
    says "expected that 'thrice' gets race"
    says 'twice.lua:17: change its edits'
    says 'expected that the starter compiles and does not pass'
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
