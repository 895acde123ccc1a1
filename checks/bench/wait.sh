#!/usr/bin/env bash
# The wait after a save, against `nvcc file.cu && ./a.out` on the same code with a minimal main.
#   [ROUNDS=3] [EXERCISES='total median'] checks/bench/wait.sh BUILD_FOLDER
# With a GPU, run it again with CUDA_VISIBLE_DEVICES set to nothing. It fails if a ratio misses its target.
set -euo pipefail
cudalab=$(realpath "$1/cudalab")
root=$(realpath "$(dirname "$0")/../..")
nvcc=$(command -v "${CUDALAB_NVCC:-nvcc}" || echo "${CUDA_HOME:-/usr/local/cuda}/bin/nvcc")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export CUDALAB_WORKSPACE=$scratch/workspace XDG_CACHE_HOME=$scratch/cache CUDALAB_NVCC=$nvcc

# Sets the main that calls solve, and the sed scripts that make the solution wrong, or stop it compiling.
describe() {
    local vector='thrust::universal_vector<float>' buffer='float* p; cudaMalloc(&p, 1 << 20);'
    family=kernel device_error=''
    case $1 in
    convert)
        family=thrust main="$vector a(1000), b(1000); solve(a, b);"
        wrong='s/32.0f/23.0f/' error='s/32.0f; }/32.0f }/' device_error='s/\[\] __host__ __device__/[]/' ;;
    total) family=thrust main="$vector a(1000); solve(a);" wrong='s/0.0f)/0)/' error='s/values.end/value.end/' ;;
    median)
        family=thrust main="$vector a(1000); solve(a);"
        wrong='s/(n - 1) \/ 2/n \/ 2/' error='s/prices.size()/prices.size/' ;;
    vector-add)
        main="$buffer solve(p, p, p + 1000, 1000);" wrong='s/a\[i\] + b/a[i] - b/' error='s/= 256;/= 256/' ;;
    gemm-tiled)
        main="$buffer solve(p, p, p + 4096, 64, 64, 64);"
        wrong='s/b_tile\[p\]\[x\]/b_tile[x][p]/' error='s/gemm<<<grid, /gemm(grid, /' ;;
    row-normalise)
        main="$buffer solve(p, p + 4096, 64, 64);" wrong='s/rsqrtf/sqrtf/' error='s/meta_group_rank/group_rank/' ;;
    *) echo "wait.sh has no edits for $1" >&2 && exit 2 ;;
    esac
}

# No two saves hold the same code, so nothing is recalled from the cache.
save() {
    sed "$2" "$root"/solutions/*/"$1.cu" >answer.cu
    echo "int saved_at() { return $RANDOM + 32768 * $RANDOM; }" >>answer.cu
    { cat answer.cu && echo "int main() { $main return cudaDeviceSynchronize(); }"; } >file.cu
}

now() { echo $((${EPOCHREALTIME//[.,]/} / 1000)); }

# Without a GPU the program fails at its first CUDA call, and that is its whole time.
by_hand() {
    local start flags=()
    ! grep -q '\] __host__' file.cu || flags=(--extended-lambda)
    start=$(now)
    if "$nvcc" "${flags[@]}" file.cu; then ./a.out || true; fi >/dev/null 2>&1
    echo $(($(now) - start))
}

# until_it_says ID PATTERN: the time to the first line that matches. The check is then stopped.
until_it_says() {
    local start line seen=''
    start=$(now)
    exec 3< <(exec "$cudalab" check "$1" --file answer.cu --no-timing 2>&1)
    while [ -z "$seen" ] && read -r line <&3; do [[ ! $line =~ $2 ]] || seen=$(($(now) - start)); done
    kill $! 2>/dev/null || true
    cat <&3 >/dev/null
    [ -n "$seen" ] || { echo "$1 never said '$2'" >&2 && exit 2; }
    echo "$seen"
}

median() { sort -n "$1" | awk '{ sorted[NR] = $1 } END { print sorted[int((NR + 1) / 2)] }'; }

# measure ID ROW SED_SCRIPT PATTERN: one more sample of each side.
measure() {
    save "$1" "$3"
    by_hand >>"$1.$2.nvcc"
    until_it_says "$1" "$4" >>"$1.$2.cudalab"
}

# row ID ROW LABEL TARGET. An error is set against the wait for the file without it, and then against the
# shorter time in which nvcc gives up.
row() {
    local whole=$1.$2.nvcc failing=0
    [[ $2 != *error ]] || whole=$1.verdict.nvcc failing=$(median "$1.$2.nvcc")
    awk -v id="$1" -v label="$3" -v target="$4" -v ours="$(median "$1.$2.cudalab")" -v whole="$(median "$whole")" \
        -v failing="$failing" 'BEGIN {
        printf "%-11s %-20s %7.2f s %7.2f s %6.2f %7.2f", id, label, ours / 1000, whole / 1000, ours / whole, target
        if (failing) printf " %9.2f s %6.2f", failing / 1000, ours / failing
        print (ours / whole > target ? "  MISSED" : "")
        exit (ours / whole > target)
    }' || missed=1
}

missed=0
printf '%-11s %-20s %9s %9s %6s %7s %11s %6s\n' exercise 'from save to' cudalab 'by hand' ratio target 'nvcc fails' ratio
for id in ${EXERCISES:-convert total median vector-add gemm-tiled row-normalise}; do
    describe "$id"
    # The save before, which leaves the headers in the cache as the workbook does while the lesson is read.
    save "$id" ''
    until_it_says "$id" "$id passed" >/dev/null
    for _ in $(seq "${ROUNDS:-3}"); do
        measure "$id" wrong "$wrong" "^First look|$id failed"
        measure "$id" error "$error" "^First look|does not compile"
        [ -z "$device_error" ] || measure "$id" device-error "$device_error" "^First look|does not compile"
        measure "$id" verdict '' "$id passed"
    done
    if [ $family = thrust ]; then targets=(0.15 0.4); else targets=(0.25 0.25); fi
    row "$id" wrong 'wrong result' "${targets[0]}"
    row "$id" error 'compile error' "${targets[1]}"
    [ -z "$device_error" ] || row "$id" device-error 'unmarked lambda' "${targets[1]}"
    row "$id" verdict 'full verdict' 1.1
done
exit $missed
