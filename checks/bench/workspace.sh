# shellcheck shell=bash
# The start of a benchmark whose first argument is the program. It goes on at the project's root, with an empty workspace.
set -euo pipefail
cudalab=$(realpath "$1")
cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CUDALAB_WORKSPACE=$scratch/workspace

# Prints the report even if the solution could not be timed.
time_solution() { "$cudalab" bench "$1" --file solutions/*/"$1.cu" --backend gpu --json </dev/null || true; }
