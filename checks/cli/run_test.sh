# shellcheck shell=bash
# A few of checks/programs, which `make verify` runs in full.

test_run_keeps_stdout_for_the_program() {
    expect 0 cudalab run "$ROOT/checks/programs/correct/coin_change.cu"
    cmp out "$ROOT/checks/programs/correct/coin_change.out"
    says 'saw no mistake'
}

test_run_names_both_lines_of_a_race() {
    expect 1 cudalab run "$ROOT/checks/programs/mistakes/transpose_tile.cu" --json
    json '.findings[0] | .kind == "race" and ([.places[].line] | sort == [12, 13])'
}

test_run_finds_the_line_of_a_host_call() {
    expect 1 cudalab run "$ROOT/checks/programs/mistakes/times_table.cu" --json
    json '.findings[0] | .kind == "launch" and .line == 16'
}

test_run_counts_as_nsight_compute_does() {
    expect 0 cudalab run "$ROOT/checks/programs/counters/counters.cu" --json
    jq -r '.kernels[] | [.name, .global_load_sectors, .global_store_sectors, .shared_load_wavefronts, .shared_store_wavefronts] | @tsv' out |
        diff - <(tail -n +2 "$ROOT/checks/programs/counters/counters.tsv")
}

test_run_fails_with_the_program() {
    printf '#include <cstdio>\nint main() { fputs("why", stderr); return 4; }\n' >fails.cu
    expect 1 cudalab run fails.cu --json
    json '.status == "failed" and .exit_code == 4 and .stderr == "why" and .stdout == "" and .findings == []'
    echo 'int other() { return 0; }' >no_main.cu
    expect 1 cudalab run no_main.cu
    says 'has no'
}
