# shellcheck shell=bash
# The site file, the shared cache and the cap on compiles.
source "$ROOT/checks/cli/site_helpers.sh"

test_the_site_gives_defaults_and_limits() {
    own_course
    site '"course": "course", "backend": "gpu", "timeout": 1, "max_timeout": 30'
    expect 0 cudalab list --json
    json '.exercises[0].id == "twice"'
    expect 2 cudalab check twice --timeout 31
    says "up to 30 (the site file's max_timeout)"

    actor sleep
    check_answer 3 --course "$ROOT"
    says 'needs a GPU'
    check_answer 1 --course "$ROOT" --backend sim
    json '.findings[0].message | test("after 1 second")'

    chmod o+w course/lessons/twice.lua
    expect 3 cudalab list
    says 'other accounts can write to'
    says twice.lua
    site '"nvcc": "missing/nvcc"'
    CUDALAB_NVCC='' check_answer 3
    says "site.json names $PWD/missing/nvcc"
}

test_a_bad_site_file_stops_all_but_help_and_doctor() {
    export CUDALAB_NVCC=/none # so that doctor compiles nothing
    site '"compile": 4'
    expect 3 cudalab list
    says 'site.json:2: there is no setting "compile". Did you mean "compiles"?'
    expect 0 cudalab list --help
    expect 3 cudalab doctor
    says 'Did you mean "compiles"?'
    says workspace

    site '"compiles": 4'
    chmod 666 site.json
    expect 3 cudalab list
    says "chmod go-w $PWD/site.json"
    CUDALAB_SITE=absent.json expect 3 cudalab list
    says 'absent.json: No such file'
    CUDALAB_SITE=none expect 2 cudalab cache build
    says 'give --output DIR'
}

test_a_toolkit_upgraded_behind_its_wrapper_is_noticed() {
    echo 13.7.1 >release
    # shellcheck disable=SC2016  # the script expands it
    wrap_nvcc '[ "$1" != --version ] || { echo "release, V$(cat ~/release)"; exit; }
        [[ $* != *-shared* ]] || { echo >>~/compiled; echo "error: not today"; exit 1; }'
    touch empty.cu
    expect 1 cudalab run empty.cu --backend sim
    expect 1 cudalab run empty.cu --backend sim
    same "$(wc -l <compiled)" 1
    echo 13.8.2 >release
    expect 1 cudalab run empty.cu --backend sim
    same "$(wc -l <compiled)" 2
    expect 3 cudalab doctor
    says 'CUDA 13.8.2'
}

queue_holds() { [ "$(find queue -type f | wc -l)" = "$1" ]; }

test_compiles_wait_their_turn_and_outlive_a_stopped_holder() {
    mkdir -m 1777 queue
    site '"compiles": 1, "queue_folder": "queue", "backend": "sim"'
    # shellcheck disable=SC2016  # the script expands it
    wrap_nvcc '[[ $* != *-shared* ]] || { echo "$*" | grep -o "[a-z]*\.cu" >>~/compiled; exec sleep 600; }'
    touch compiled {killed,stopped,last}.cu
    trap 'kill -KILL $(jobs -p) 2>/dev/null || true' EXIT
    "$BUILT/cudalab" run killed.cu &
    local killed=$!
    await grep -q killed compiled
    "$BUILT/cudalab" run stopped.cu &
    local stopped=$!
    await queue_holds 2
    TERM=xterm script --quiet --flush --command "exec '$BUILT/cudalab' run last.cu" /dev/null >out &
    await grep -q 'number 2 in the queue' out
    kill -KILL "$killed"
    await grep -q stopped compiled
    await grep -q 'number 1 in the queue' out
    same "$(xargs <compiled)" 'killed.cu stopped.cu'
    kill -STOP "$stopped"
    await grep -q last compiled
}
