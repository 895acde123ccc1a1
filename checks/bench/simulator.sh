#!/bin/bash
# Measures the simulator against its targets (docs/simulator.md), and fails if it misses one.
# Usage: simulator.sh CUDALAB
set -euo pipefail

cudalab=$1
here=$(dirname "$0")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

write_case() {
    sed "s/CUDALAB_CASE;/$1;/" "$here/simulator.cu" > "$scratch/case.cu"
}

run_case() {
    "$cudalab" run "$scratch/case.cu" --backend sim --timeout 300
}

"${CC:-cc}" -O2 "$here/simulator_baseline.c" -o "$scratch/baseline"
baseline=$("$scratch/baseline")

for call in 'multiply()' 'grow<float>("floats", "floats-x10")' 'grow<char>("bytes", "bytes-x10")' 'grow_chain()'; do
    write_case "$call"
    run_case >> "$scratch/measured" 2>&1 || { cat "$scratch/measured"; exit 1; }
done

# The first run fills the compile cache, and the second is timed.
write_case 'too_long()'
run_case > /dev/null 2>&1 || true
start=$(date +%s.%N)
run_case > "$scratch/refusal" 2>&1 || true
end=$(date +%s.%N)
grep -q 'warp instructions' "$scratch/refusal" || { cat "$scratch/refusal"; exit 1; }

awk -v baseline="$baseline" -v start="$start" -v end="$end" '
function row(what, value, unit, most) {
    printf "%-56s %7.1f %-2s (at most %d)%s\n", what, value, unit, most, (value > most ? "  MISSED" : "")
    missed += value > most
}
$1 == "measured" { seconds[$2] = $3; peak[$2] = $4 * 1024; touched[$2] = $5; count++ }
END {
    if (count != 8) { print "some cases did not run"; exit 1 }
    printf "256^3 multiply: %.1f ms at -O2, %.0f ms simulated\n", baseline * 1000, seconds["naive"] * 1000
    row("naive multiply, against the CPU loop", seconds["naive"] / baseline, "x", 100)
    row("tiled multiply, against the CPU loop", seconds["tiled"] / baseline, "x", 100)
    split("floats bytes chain", names)
    for (i = 1; i <= 3; i++) {
        small = names[i]; large = small "-x10"
        row(small ": time at ten times the size", seconds[large] / seconds[small], "x", 20)
        row(small ": peak memory, at 1x", peak[small] / 1e6, "MB", 32 * touched[small] / 1e6 + 100)
        row(small ": peak memory, at 10x", peak[large] / 1e6, "MB", 32 * touched[large] / 1e6 + 100)
    }
    row("refusing a 4096^3 multiply", end - start, "s", 5)
    exit missed > 0
}' "$scratch/measured"
