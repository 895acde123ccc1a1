# shellcheck shell=bash
# An install and a cache under several accounts. It builds from cold, so `make test-site` runs it.
source "$ROOT/checks/cli/site_helpers.sh"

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
