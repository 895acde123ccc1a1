# shellcheck shell=bash disable=SC2119
# What only a real scheduler shows. The node runs one job at a time.
source "$ROOT/checks/cli/site_helpers.sh"

jobs_in() { [ "$(squeue --noheader --states="$1" --name=cudalab | wc -l)" = "$2" ]; }
our_job() { squeue --noheader --name=cudalab --format=%i; }

no_job_is_left() {
    local tries=300
    until jobs_in PENDING,RUNNING,COMPLETING,SUSPENDED 0; do
        ((--tries)) || fail "a job is left: $(squeue)"
        sleep 0.1
    done
}

occupy_the_node() {
    blocker=$(sbatch --parsable --output=/dev/null --wrap 'sleep 600')
    trap 'scancel "$blocker" 2>/dev/null' EXIT
    until [ "$(squeue --noheader --jobs="$blocker" --format=%T)" = RUNNING ]; do sleep 0.1; done
}

start_sleeper() {
    actor sleep
    launch_simulator
    check_in_background
    await test -e acting
}

test_waiting_behind_another_job_is_shown_and_not_counted() {
    actor pass
    launch_simulator
    occupy_the_node
    TERM=xterm script --quiet --return --flush --command \
        "'$BUILT/cudalab' check vector-add --file answer.cu --timeout 2" /dev/null >out 2>err &
    await grep -q 'Waiting for a node (srun: job [0-9]* queued' out
    sleep 3 # longer than the time limit
    jobs_in PENDING 1
    scancel "$blocker"
    ended_with 0
    no_job_is_left
}

test_cancelling_withdraws_a_waiting_job() {
    actor pass
    launch_simulator
    occupy_the_node
    check_in_background
    await jobs_in PENDING 1
    kill -TERM $!
    ended_with 143
    jobs_in PENDING 0
    nothing_left_behind
}

test_cancelling_ends_a_running_job() {
    start_sleeper
    kill -TERM $!
    ended_with 143
    no_job_is_left
    nothing_left_behind
}

test_killing_cudalab_ends_its_job() {
    start_sleeper
    kill -KILL $!
    ended_with 137
    no_job_is_left
}

test_scancel_of_a_running_job_is_the_machines_fault() {
    start_sleeper
    scancel "$(our_job)"
    ended_with 3
    json '.status == "not-verified" and .findings == []'
    says 'ended the job early'
    says CANCELLED
    no_job_is_left
}

test_scancel_of_a_waiting_job_is_the_machines_fault() {
    actor pass
    launch_simulator
    occupy_the_node
    check_in_background
    await jobs_in PENDING 1
    scancel "$(our_job)"
    ended_with 3
    says 'could not start a worker'
    says 'srun: job'
}

test_preemption_is_the_machines_fault() {
    start_sleeper
    srun --partition=urgent --quiet true
    ended_with 3
    json '.status == "not-verified" and .findings == []'
    says 'ended the job early'
    no_job_is_left
}

test_a_wrong_option_is_quoted() {
    actor pass
    TEST_LAUNCHER+=', "--partition=nowhere"' launch_simulator
    check_answer 3
    says 'invalid partition specified: nowhere'
}

# hiding FOLDER: the job finds that folder empty.
hiding() {
    # shellcheck disable=SC2016  # the job expands these
    echo "$TEST_LAUNCHER"', "unshare", "--mount", "sh", "-c", "mount -t tmpfs none $0 && exec \"$@\"", "'"$1"'"'
}

test_the_node_needs_the_cache_but_not_tmp() {
    actor pass
    TEST_LAUNCHER=$(hiding "$TMPDIR") launch_simulator
    check_answer 0
    TEST_LAUNCHER=$(hiding "$XDG_CACHE_HOME") launch_simulator
    check_answer 3
    says 'must share the toolkit and the cache'
}

test_srun_unbuffered_works_too() {
    actor wrong
    TEST_LAUNCHER+=', "--unbuffered"' launch_simulator
    check_answer 1
    json '.findings[0].kind == "wrong-result"'
}

test_doctor_tries_the_launcher() {
    launch_simulator
    expect 0 cudalab doctor
    says 'launcher srun'
    says 'the simulator runs there too'
    says "in the launcher's job"
}

# Only the job has a driver. A check's two workers, and a timing's, must share a job or wait for ever.
test_a_login_node_without_a_gpu() {
    fake_gpu
    own_course
    cp course/solutions/twice.cu twice.cu
    fake_launcher "export LD_LIBRARY_PATH=$LD_LIBRARY_PATH"
    sed -i "s|\$LD_LIBRARY_PATH|$LD_LIBRARY_PATH|" bin/nvcc
    # shellcheck disable=SC2016  # the script expands it
    printf '#!/bin/sh\necho "in job $SLURM_JOB_ID: ERROR SUMMARY: 0 errors"\n' >bin/compute-sanitizer
    chmod +x bin/compute-sanitizer
    cp bin/compute-sanitizer bin/cuda-gdb
    unset LD_LIBRARY_PATH CUDA_VISIBLE_DEVICES
    site "\"course\": \"course\", \"launcher\": [$TEST_LAUNCHER, \"$PWD/launcher\"], \"launch_simulator\": true"
    expect 0 cudalab check --file twice.cu --json
    json '.backends == ["gpu", "sim"] and .gpu == "Test Card" and (.timings | length) == 3'
    says 'which GPU'

    rm launches
    expect 0 cudalab check --file twice.cu --json --no-timing
    never_says 'which GPU'
    same "$(wc -l <launches)" 1
    expect 0 cudalab sanitize --file twice.cu
    grep -q 'in job [0-9]' out
    expect 0 script --quiet --return --command "'$BUILT/cudalab' debug --file twice.cu" /dev/null
    grep -q 'in job [0-9]' out

    sed -i 's/, "launch_simulator": true//' site.json
    fake_launcher 'echo "the card has fallen off the bus" >&2; exit 1'
    expect 3 cudalab check --file twice.cu --json
    json '.status == "not-verified"'
    says 'fallen off the bus'
    no_job_is_left
}
