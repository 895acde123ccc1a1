#!/usr/bin/env bash
# How long the runner's own work takes.
#   checks/bench/runner.sh BUILD_FOLDER
set -euo pipefail
cudalab=$(realpath "$1/cudalab")
cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CUDALAB_WORKSPACE=$scratch/workspace XDG_CACHE_HOME=$scratch/cache

milliseconds() {
    local start=${EPOCHREALTIME//[.,]/}
    "$@" >/dev/null
    echo $(((${EPOCHREALTIME//[.,]/} - start) / 1000))
}
built() { find "$XDG_CACHE_HOME" -name '*.so' -printf '%i\n' | sort; }

echo "cudalab list, median of 21: $(for _ in $(seq 21); do milliseconds "$cudalab" list; done | sort -n | sed -n 11p) ms (target: under 50)"

# The second check is all that is not compiling: making the cases, simulating them, and the rules.
"$cudalab" doctor >/dev/null
printf '\n%-18s %12s %12s %8s %14s\n' exercise 'first check' 'second' share 'compiled again'
for id in ${EXERCISES:-convert total median crossover vector-add transpose-padded}; do
    check=("$cudalab" check "$id" --file solutions/*/"$id.cu" --backend sim --json)
    first=$(milliseconds "${check[@]}")
    before=$(built)
    second=$(milliseconds "${check[@]}")
    printf '%-18s %9d ms %9d ms %7d%% %14d\n' "$id" "$first" "$second" $((100 * second / (first - second))) \
        "$(comm -13 <(echo "$before") <(built) | wc -l)"
done
echo "share: the second check over the compile time (target: under 33%)"
