# shellcheck shell=bash
# The pictures of what an answer produced and how long it took. checks/unit/results_test.c has their layout.

export COLUMNS=80

view_twice() { expect "$1" cudalab explain twice --course course --view "${@:2}"; }
has_line() { grep -qxF -- "$1" out || fail "no line '$1' in: $(cat out)"; }
solve_twice() { cp course/solutions/twice.cu "$(cudalab path twice --course course)"; }

# twice_gets FIELD: adds it to the exercise, in a fresh copy of the course.
twice_gets() {
    rm -rf course
    own_course
    sed -i "s/^  hints = .*/&\n  $1,/" course/lessons/twice.lua
}

test_the_output_map_moves_on_to_a_case_that_shows_the_pattern() {
    vector_add_with 's|(n + threads - 1) / threads|n / threads + (n < threads)|'
    expect 0 cudalab explain vector-add --file answer.cu --view output
    says 'simulated: n = 257'
    says '1 of 257 never written'
    has_line '     256 ○'
    expect 0 cudalab explain vector-add --file answer.cu --view output --step 8 --seed 5
    says '232 of 1000 never written, within items 768 to 999'

    expect 0 cudalab explain vector-add --file answer.cu --view output --seed 5
    local drawn
    drawn=$(grep 'it should be' out)
    check_answer 1 --seed 5
    [[ $(jq -r '.findings[0].message' out) == "$drawn"* ]] || fail "check disagrees with: $drawn"
    expect 2 cudalab explain vector-add --file answer.cu --view output --step 99
    says 'the last is number 10'
}

test_a_scene_feeds_the_answers_output_back() {
    twice_gets 'scene = { caption = "Doubling.", case = { n = 2, ["in"] = { 1, 0 } }, frames = 3, step = function(x) x["in"] = x.out end, panels = { { array = "in", width = 2, high = 8 } } }'
    solve_twice
    local frame shade
    for frame in 1. 2: 3= 4@; do
        shade=${frame:1}
        view_twice 0 result --step "${frame:0:1}"
        says "Frame ${frame:0:1} of 4"
        has_line "$(printf "%.0s$shade" {1..40})"
    done
    never_says 'Not right'
    view_twice 0 result --png 'a frame.png'
    same "$(head -c 4 'a frame.png' | tail -c 3)" PNG
    view_twice 3 result --png missing/frame.png
    says 'missing/frame.png'

    sed -i 's/2 \* in/3 * in/' "$(cudalab path twice --course course)"
    view_twice 0 result
    says 'is 3, but should be 2'
    says '? unwritten, or far out'
    expect 1 cudalab explain vector-add --view result
    says 'no image'
}

test_a_faulty_scene_is_located() {
    local fault
    for fault in 'array = "ins"|not an argument' 'array = "in", palette = "red"|no palette' 'draw = error|needs a' \
        'array = "in", low = 2|less than' 'array = "in", width = 2, height = 9|within its array'; do
        twice_gets "scene = { caption = \"\", case = { n = 2 }, panels = { { ${fault%|*} } } }"
        view_twice 3 result --file course/solutions/twice.cu
        says 'twice.lua:16:'
        says "${fault#*|}"
    done
}

test_the_simulators_timeline_shows_order_and_no_time() {
    solve_body 'cudaStream_t s[2]; cudaEvent_t e; cudaEventCreate(&e); for (auto& t : s) cudaStreamCreate(&t);
        cudaMemsetAsync(sum, 0, 4, s[0]); cudaMemsetAsync(sum + 1, 0, 4, s[1]); cudaMemsetAsync(sum + 1, 0, 4, s[1]);
        cudaEventRecord(e, s[1]); cudaStreamWaitEvent(s[0], e); cudaMemcpyAsync(sum, a, 8, cudaMemcpyDefault, s[0]);
        cudaStreamSynchronize(s[0]); float first; cudaMemcpy(&first, sum, 4, cudaMemcpyDefault);'
    COLUMNS=40 LC_ALL=C expect 0 cudalab explain vector-add --file answer.cu --view timeline
    has_line 'default                        |[vvvv]|'
    has_line 'stream 1   [0000]        [====]|      |'
    has_line 'stream 2   [0000] [0000]       |      |'
    says 'Order only'
    says '5 pieces of work fit in 4 turns'
    ! grep -qE '[0-9] (us|ms)' out || fail "a time in: $(cat out)"
}

test_history_lists_attempts_and_timings_need_a_gpu() {
    own_course
    view_twice 1 history
    says 'no history yet'
    sed 's/2 \* in/3 * in/' course/solutions/twice.cu >"$(cudalab path twice --course course)"
    expect 1 cudalab check twice --course course
    expect 1 cudalab check twice --course course
    solve_twice
    expect 0 cudalab check twice --course course
    view_twice 0 history
    says '2 attempts; number 2 was the first to pass'
    says '✗ wrong result'
    for view in timing roofline; do
        view_twice 1 "$view"
        says 'needs times from a GPU'
    done
}

test_a_gpus_timeline_and_its_kept_timing() {
    local include
    include=$("$(real_nvcc)" --dryrun -x cu -c /dev/null 2>&1 | sed -n 's/^#\$ INCLUDES="-I\([^"]*\)".*/\1/p')
    fake_gpu
    own_course
    solve_twice
    view_twice 0 timeline
    says 'Order only'
    says 'lacks CUPTI'

    view_twice 0 timing
    says 'Speed on the Test Card'
    mv out timed
    view_twice 0 timing --backend sim
    cmp out timed
    echo '// edited' >>"$(cudalab path twice --course course)"
    view_twice 0 timing --backend sim
    says 'has changed since'

    solve_twice
    local runtime=(fake/libcudart.so.*)
    [ -f "$include/cupti_activity.h" ] || skip "this toolkit has no CUPTI headers"
    c++ -shared -fPIC -w -I"$include" "$ROOT/checks/fixtures/fake_cupti.cpp" -o "${runtime/cudart/cupti}"
    COLUMNS=41 LC_ALL=C view_twice 0 timeline
    has_line 'CPU       ---[cudaDeviceSynchronize....]'
    has_line 'default                           [v]'
    has_line 'stream 1     [^^^^^^^^^^]'
    has_line 'stream 2           [blends####]'
    says 'Of 10.0 ms, the GPU was busy for 70%, and work overlapped for 20%.'
    says 'The CPU spent 90% in'
    says 'wait x1'
}
