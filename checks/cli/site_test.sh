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

test_one_read_only_install_and_cache_serve_every_account() {
    needs_root
    local teacher=61000 learner1=61001 learner2=61002 program=$PWD/prefix/lib/cudalab/cudalab
    chmod 755 .. .
    mkdir -p prefix/lib/cudalab/share prefix/etc/cudalab
    cp "$BUILT"/{cudalab,libcudalab-sim.so} prefix/lib/cudalab
    cp -R "$ROOT"/{lessons,lua,support} prefix/lib/cudalab/share
    BUILT=$PWD/prefix/lib/cudalab fake_gpu
    own_course
    chmod -R a+rX,go-w .
    install -d -o $teacher shared
    site '"course": "'"$PWD"'/course", "shared_cache": "'"$PWD"'/shared", "instructors": ["'$teacher'"], "nvcc": "'"$CUDALAB_NVCC"'"'
    mv site.json prefix/etc/cudalab
    unset CUDALAB_SITE CUDALAB_NVCC CUDA_VISIBLE_DEVICES

    expect 0 as $teacher 077 "$program" cache build twice
    says '✓ twice'
    never_says 'site file'
    find shared -printf '%p %m %T@\n' >before

    # The solution's own text is in the cache too, so these learners have nothing at all to compile.
    expect 0 as $learner1 000 "$program" check --file "$PWD/course/solutions/twice.cu" --json
    json '(.timings | length) == 3'
    PATH=/bin:$PATH expect 0 as $learner2 077 "$program" check --file "$PWD/course/solutions/twice.cu" --json
    same "$(find home$learner1 home$learner2 -name '*.log' -o -name '*.toolkit')" ''
    expect 3 as $learner1 022 "$program" cache build twice
    says 'only the owner'
    find shared -printf '%p %m %T@\n' | diff before -
    expect 0 as $learner1 022 "$program" doctor
    says "shared cache $PWD/shared:"
    chmod o+w prefix/lib/cudalab/share/support/harness.cu
    CUDALAB_NVCC=/none expect 3 as $learner1 022 "$program" doctor
    says "install other accounts can write to"

    sed -i "s|\"$teacher\"||" prefix/etc/cudalab/site.json
    echo >empty.cu
    expect 1 as $learner1 000 "$program" run "$PWD/empty.cu" --backend sim
    says "Passing over the shared cache"
    says "belongs to the account $teacher"
    same "$(stat -c %a home$learner1/.cache/cudalab)" 700

    chown $learner2 prefix/etc/cudalab/site.json
    expect 3 as $learner1 022 "$program" list
    says "site.json belongs to the account $learner2"
    CUDALAB_INSTRUCTOR=$learner2 expect 0 as $learner1 022 "$program" list
}
