#!/usr/bin/env bash
# On a machine with a GPU: what only a real card can show about the checker and the timer.
#   checks/bench/gpu.sh PROGRAM
# shellcheck source=checks/bench/workspace.sh
. "$(dirname "$0")/workspace.sh"
solution=$(echo solutions/*/vector-add.cu)

edited() {
    sed "$1" solutions/*/vector-add.plain.cu >"$scratch/vector-add.cu"
    "$cudalab" "${@:2}" --file "$scratch/vector-add.cu" --json || true
}
refusal() {
    printf '%-22s' "$1"
    edited "$2" check --backend gpu | jq -r '"\(.status): \(.findings[0].kind): \(.findings[0].message[:70])"'
}
share='.timings[0] | "\(.median_ms) ms, \(.share_of_ceiling * 1000 | round / 10)% of the ceiling"'

echo "On the GPU alone:"
refusal 'NaN' 's/= a\[i\] + b\[i\]/= nanf("")/'
refusal 'an unwritten tail' 's/i < n)/i < n \&\& i < 999)/'
refusal 'all zeros' 's/= a\[i\] + b\[i\]/= 0/'
refusal 'a changed input' 's/= a\[i\] + b\[i\]/= (const_cast<float*>(b)[i] += a[i])/'
refusal 'a write past the end' 's/if (i < n) //'

echo "vector-add, five times:"
for _ in 1 2 3 4 5; do "$cudalab" bench --file "$solution" --json; done >"$scratch/repeats"
jq -r "$share" "$scratch/repeats"
jq -rs 'map(.timings[0].median_ms) | "the slowest is \((max / min - 1) * 1000 | round / 10)% above the quickest"' "$scratch/repeats"

echo "One item a thread, on the default stream and then on a non-blocking one that nothing waits for:"
edited "" bench | jq -r "$share"
edited 's/  add<<<blocks, threads/  static cudaStream_t s; if (!s) cudaStreamCreateWithFlags(\&s, cudaStreamNonBlocking);\n&, 0, s/' bench |
    jq -r "$share"

echo "The solution against itself, where much of the time is the host's:"
for id in total first-match; do
    "$cudalab" bench "$id" --file solutions/*/"$id.cu" --json | jq -r '
        (.timings | map({(.role): .median_ms}) | add) as $ms
        | "\(.exercise): \($ms.yours) ms as yours, \($ms.solution) ms as the solution, \(.medal)"'
done

verdict() {
    local status=0
    "$cudalab" check --file "$solution" --json >"$scratch/report" || status=$?
    jq -r --arg status $status '"exit \($status), \(.status) on \(.backends), \(.timings | length) timings. \(.notes | join(" "))"' "$scratch/report"
}

# beside [fill]: a verdict while checks/bench/neighbour.cu has a context on the card.
beside() {
    coproc "$scratch/neighbour" "$@"
    local neighbour=$COPROC_PID
    read -r <&"${COPROC[0]}"
    verdict
    kill "$neighbour"
    wait "$neighbour" || true
}

"${CUDALAB_NVCC:-nvcc}" checks/bench/neighbour.cu -o "$scratch/neighbour"
echo "Beside an idle program, and then one that has filled the card:"
beside
beside fill

echo "Through a launcher:"
echo '{"format": 1, "launcher": ["setsid", "--wait"]}' >"$scratch/site.json"
CUDALAB_SITE=$scratch/site.json verdict
