#!/usr/bin/env bash
# On an H100 or H200: times the model solutions that have a target, and fails if one misses it (docs/performance.md).
#   checks/bench/targets.sh PROGRAM
set -euo pipefail
cudalab=$(realpath "$1")
cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CUDALAB_WORKSPACE=$scratch/workspace

echo '| Solution | Against | Its speed | Target |'
echo '|---|---|--:|--:|'
status=0
while read -r id percent rival; do
    share=$({ "$cudalab" bench "$id" --file solutions/*/"$id.cu" --backend gpu --json </dev/null || true; } |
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
