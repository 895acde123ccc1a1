#!/usr/bin/env bash
# On an H100 or H200: times the model solutions that have a target, and fails if one misses it (docs/performance.md).
#   checks/bench/targets.sh PROGRAM
# shellcheck source=checks/bench/workspace.sh
. "$(dirname "$0")/workspace.sh"

echo '| Solution | Against | Its speed | Target |'
echo '|---|---|--:|--:|'
status=0
while read -r id percent rival; do
    share=$(time_solution "$id" |
        jq --arg rival "$rival" '(.timings // [] | INDEX(.label)) as $by |
            if $by[$rival] then $by[$rival].median_ms / $by.solution.median_ms * 1000 | floor / 10 else 0 end')
    echo "| \`$id\` | $rival | $share% | $percent% |"
    [ "${share%.*}" -ge "$percent" ] || status=1
done <<'END'
merge-path     90 cub::DeviceMerge
spmv-balanced 100 cuSPARSE
merge-sort     90 cub::DeviceMergeSort
run-length     90 cub::DeviceRunLengthEncode
onesweep       90 cub::DeviceRadixSort
stencil-3d     75 this card's ceiling
rms-norm       95 this card's ceiling
softmax        95 this card's ceiling
gemv          100 cublasGemmEx
gemv-int4     250 gemv, in halves
END
[ $status = 0 ] || echo 'targets: a solution misses its target' >&2
exit $status
