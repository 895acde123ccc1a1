#!/usr/bin/env bash
# Tries the simulator and the course with another CUDA Toolkit, likeliest differences first.
#   checks/toolkit.sh BUILD_FOLDER JOBS TOOLKIT [PART...]
# TOOLKIT is an nvcc, or a version such as 12.8 to install from conda-forge into BUILD_FOLDER/toolkits.
# The parts, all by default:
#   sample     the solutions that between them use every header and function that the course uses
#   programs   checks/programs/
#   rest       the other solutions
#   answers    the starters, the wrong answers and the honest ones
set -euo pipefail
[ $# -ge 3 ] || { sed -n '2,/^set/s/^# \?//p' "$0" >&2; exit 2; }
build=$(realpath "$1") jobs=$2 toolkit=$3
shift 3
[[ $toolkit != */* ]] || toolkit=$(realpath -s "$toolkit")
cd "$(dirname "$0")/.."

if [[ $toolkit == [0-9]*.[0-9]* ]]; then
    [ -x "$build/toolkits/$toolkit/bin/nvcc" ] || tools/setup toolkit "$toolkit" "$build/toolkits/$toolkit"
    toolkit=$build/toolkits/$toolkit/bin/nvcc
fi
export CUDALAB_NVCC=$toolkit

# Prints the ids of the solutions that name something which no earlier one did (1), or of the others (0).
solutions_with_news() {
    local id
    for id in $("$build/cudalab" completion words -- author verify '' | cut -f 1); do
        echo "$id" "$(grep -ohE '<[a-z_0-9/]+(\.c?u?h)?>$|\b(thrust|cub|cuda|cg|wmma)::[A-Za-z_:]+|\b(cuda[A-Z]|__[a-z])\w+' \
            solutions/*/"$id.cu" | tr '\n' ' ')"
    done | awk -v wanted="$1" '{ news = 0; for (i = 2; i <= NF; i++) if (!seen[$i]++) news = 1 } news == wanted { print $1 }'
}

verify() { "$build/cudalab" author verify --jobs "$jobs" --seed "${SEED:-1}" "$@"; }

run_part() {
    local ids
    case $1 in
    sample) mapfile -t ids < <(solutions_with_news 1) && verify --only-solutions "${ids[@]}" ;;
    programs) checks/programs/run.sh "$build" "$jobs" ;;
    rest) mapfile -t ids < <(solutions_with_news 0) && verify --only-solutions "${ids[@]}" ;;
    answers) verify ;;
    *) echo "there is no part '$1'" >&2; false ;;
    esac
}

[ $# != 0 ] || set -- sample programs rest answers
release=$("$CUDALAB_NVCC" --version | sed -n 's/.*, V//p')
status=0
for part; do
    echo "CUDA $release: $part"
    run_part "$part" || status=1
done
exit $status
