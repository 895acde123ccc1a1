# shellcheck shell=bash

LIST=course/lessons/course.lua

order() { cudalab list --course course --json | jq -r '[.exercises[].id] | join(" ")'; }
snapshot() { find course -type f -exec md5sum {} + | sort; }

test_a_new_exercise_passes_verify_at_once() {
    expect 0 cudalab author new first --course "Spring's course/"
    says "cudalab author verify first --course 'Spring'\\''s course/'"
    mv "Spring's course" course
    [ "$(wc -l <course/lessons/first.lua)" -lt 40 ] || fail "the lesson has 40 lines or more"
    [ -f "$(jq -r '."workspace.library"[0]' course/.luarc.json)/cudalab.lua" ] || fail "LuaLS is not led to the library"
    expect 0 cudalab author verify --course course
    says '4 passed, 0 failed'
    expect 0 cudalab path first --course course
    says /Spring-s-course/first.cu
}

test_a_course_is_named_after_a_folder_of_one_letter() {
    expect 0 cudalab author new pool --course k
    grep -q 'name = "k"' k/lessons/course.lua
}

test_author_new_refuses_and_changes_nothing() {
    own_course
    mkdir other && touch other/notes.txt course/solutions/drafted.cu
    local before id
    before=$(snapshot)
    for id in Twice ../up 'a b' 2d '' "$(printf 'a%.0s' {1..61})"; do
        expect 2 cudalab author new "$id" --course course
        says 'small letters, digits and hyphens'
    done
    expect 2 cudalab author new twice --course course
    says 'twice.lua already exists'
    expect 2 cudalab author new drafted --course course
    says 'drafted.cu already exists'
    expect 2 cudalab author new vector-add --course course
    says 'from the built-in course'
    expect 2 cudalab author new course --course fresh
    expect 2 cudalab author new fine --course other
    says 'not an empty folder'
    expect 2 cudalab author new fine
    same "$(snapshot)" "$before"
    same "$(ls -A other)" notes.txt
    [ ! -e fresh ] || fail "a refused course was begun"
    sed -i 's/format = 1/format = 2/' "$LIST"
    before=$(snapshot)
    expect 3 cudalab author new fine --course course
    says 'Update cudalab'
    same "$(snapshot)" "$before"
}

test_a_failed_author_new_takes_back_its_files() {
    own_course
    rm -r course/solutions && touch course/solutions
    local before
    before=$(snapshot)
    expect 3 cudalab author new fine --course course
    same "$(snapshot)" "$before"
}

test_author_new_keeps_an_edited_course_file() {
    mkdir -p course/lessons
    cat >clean <<'LUA'
local late = {
  'total', -- not "median" }
}
--[[ return { chapters = { { exercises = { "old" } } } } ]]
return { format = 1, title = "exercises = { \"x\" }", chapters = {
  { title = [[}]], exercises = { "planned", "saxpy" }, folder = "early" },
  { exercises = late; title = "Late", folder = "day 2" },
}, tracks = { short = { "total" } } }
LUA
    sed '1s/^/\xef\xbb\xbf/; s/$/\r/' clean >"$LIST"
    chmod 640 "$LIST"
    echo mine >course/.luarc.json
    expect 0 cudalab author new added --course course
    expect 0 cudalab author new planned --course course
    sed "2a\\  'added'," clean | sed '1s/^/\xef\xbb\xbf/; s/$/\r/' | cmp - "$LIST"
    same "$(order)" "planned saxpy total added"
    ls course/kernels/early/planned.cu "course/kernels/day 2/added.cu"
    same "$(stat -c %a "$LIST") $(cat course/.luarc.json)" "640 mine"
}

test_author_new_leaves_a_computed_order_alone() {
    own_course
    sed -i 's/exercises = \({[^}]*}\)/exercises = table.move(\1, 1, 2, 1, {})/' "$LIST"
    cp "$LIST" before
    expect 0 cudalab author new added --course course
    says 'Add "added" to its last chapter yourself'
    cmp before "$LIST"
}

test_the_workshop_borrows_reorders_and_adds() {
    cp -R "$ROOT/examples/workshop" course
    same "$(order)" "$(sed -n 's/^| [0-9:]* | [0-9]* | [^a-z]\([a-z-]*\)[^a-z] |.*/\1/p' course/README.md | xargs)"
    same "$(awk -F'|' '/^\| [0-9]:/ { minutes += $3 } END { print minutes }' course/README.md)" 180
    expect 0 cudalab next peak-level --course course
    says 'exercise 9 of 9'
}
