# shellcheck shell=bash
# Workers behind a launcher. checks/slurm/run.sh runs the test_launched_* ones again, through srun.
source "$ROOT/checks/cli/site_helpers.sh"

test_launched_verdicts_are_the_local_ones() {
    local act
    for act in pass:0 wrong:1 crash:1; do
        actor "${act%:*}"
        CUDALAB_SITE=none check_answer "${act#*:}" --seed 7 --backend sim
        jq '{status, findings, stdout, stderr, kernels, case}' out >local
        launch_simulator
        check_answer "${act#*:}" --seed 7
        jq '{status, findings, stdout, stderr, kernels, case}' out | diff local -
        [ "$act" != wrong:1 ] || json '.stdout == "from the host é\r\nfrom the kernel\n" and .stderr == "a complaint"'
    done
    json '.findings[0] | .kind == "crash" and .line == 15'
    nothing_left_behind
}

test_launched_workers_keep_their_limits() {
    launch_simulator '"worker_memory_mb": 400'
    actor loop
    check_answer 1 --timeout 1
    json '.status == "timeout" and .findings[0].line == 16'
    actor print
    check_answer 1
    json '(.findings[0].message | test("printed more than")) and (.stdout | length) <= 1048576'
    actor eat
    check_answer 1
    json '.findings[0].message | test("more than 400 MB")'
    nothing_left_behind
}

test_launched_programs_give_their_output_and_status() {
    launch_simulator
    printf '#include <cstdio>\nint main() { for (int i = 0; i < 100000; i++) printf("%%d\\n", i); return 7; }\n' >count.cu
    expect 1 cudalab run count.cu --json
    json '.exit_code == 7'
    jq -j .stdout out | cmp - <(seq 0 99999)
}

test_the_wait_for_a_job_is_not_counted() {
    actor pass
    fake_launcher 'echo "Welcome to the cluster"; echo "job 5 is queued" >&2; sleep 2.5'
    launch_simulator
    check_answer 0 --timeout 2
    json '.stdout == ""'
}

test_cancelling_withdraws_a_job_that_waits() {
    actor pass
    fake_launcher 'trap "touch withdrawn; exit" TERM; touch queued; sleep 600 & wait'
    launch_simulator
    check_in_background
    await test -e queued
    kill -TERM $!
    ended_with 143
    test -e withdrawn
    nothing_left_behind
}

test_a_failing_launcher_is_the_machines_fault() {
    actor pass
    fake_launcher 'echo "error: invalid partition specified: gpu" >&2; exit 9'
    launch_simulator
    check_answer 3
    json '.status == "not-verified" and .findings == []'
    says 'could not start a worker (exit status 9). It said: error: invalid partition specified: gpu'
    expect 3 cudalab doctor
    says 'invalid partition'
    says 'by hand, and mend "launcher"'

    # shellcheck disable=SC2016  # the script expands it
    fake_launcher '"$@" | sed -u "s/^/0: /"; exit'
    check_answer 3
    says 'without a terminal or labels'

    site '"launcher": ["no-such-launcher"]'
    check_answer 3
    says 'cannot run no-such-launcher'
    says '--backend sim'
    check_answer 0 --backend sim
    nothing_left_behind
}

# Slurm signals a job's processes one by one, in no promised order.
test_preemption_is_no_crash() {
    actor sleep
    fake_launcher 'echo $$ >relay; echo "job 5 is to be preempted" >&2'
    launch_simulator
    check_in_background
    await test -e acting
    kill -TERM "$(pgrep -P "$(cat relay)" cudalab)" "$(cat relay)"
    ended_with 3
    json '.status == "not-verified" and .findings == []'
    says 'ended the job early'
    says 'job 5 is to be preempted'
    nothing_left_behind
}

test_a_suspended_learner_gives_up_the_job() {
    actor sleep
    fake_launcher 'echo $$ >relay'
    launch_simulator '"turn_seconds": 3'
    check_in_background
    await test -e acting
    kill -STOP $!
    await grep -q '^State:.Z' "/proc/$(cat relay)/status"
    kill -CONT $!
    ended_with 3
    says 'was suspended for over 3 seconds'
    nothing_left_behind
}
