#!/usr/bin/env bash
# On a machine with a GPU: times each model solution against its baselines, and prints the table of
# docs/performance.md. A percentage is the solution's speed as a share of the other's.
#   checks/bench/course.sh PROGRAM [ID...]
# shellcheck source=checks/bench/workspace.sh
. "$(dirname "$0")/workspace.sh"
shift

echo '| Exercise | Case | Solution | Of the ceiling | Against |'
echo '|---|---|--:|--:|---|'
ids=("$@")
[ $# -gt 0 ] || mapfile -t ids < <("$cudalab" list --json | jq -r '.exercises[].id')
for id in "${ids[@]}"; do
    grep -q 'benchmark *=' lessons/*/"$id.lua" || continue
    time_solution "$id" | jq -r '
        def figure: if . < 10 then (. * 100 | round / 100) else round end;
        (.timings[] | select(.role == "solution")) as $ours
        | [.timings[] | select(.role | IN("cpu", "rung", "library")) | (.median_ms / $ours.median_ms) as $ratio
           | "\(.label | sub(", 1 thread.*"; "")) " + if $ratio < 2 then "\($ratio * 100 | round)%" else "\($ratio | figure)×" end] as $others
        | "| `\(.exercise)` | \(.benchmarks[0].case) | \($ours.median_ms * 1000 | round / 1000) ms | \(
            if $ours.share_of_ceiling then "\($ours.share_of_ceiling * 100 | round)%" else "" end) | \($others | join("; ")) |"' |
        grep . || echo "| \`$id\` | not timed | | | |"
done
