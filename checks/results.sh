#!/usr/bin/env bash
# Draws the output, result and timeline pictures of each exercise's solution, which must find no fault in it
# and fit 80 columns.
#   checks/results.sh BUILD_FOLDER [ID...]
set -euo pipefail
cd "$(dirname "$0")/.."
cudalab=$1/cudalab
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CUDALAB_WORKSPACE=$scratch/workspace COLUMNS=80 LC_ALL=C.UTF-8
ids=("$@")
[ $# != 0 ] || mapfile -t ids < <("$cudalab" list --json | jq -r '.exercises[].id')

failures=0
for id in "${ids[@]}"; do
    for view in output result timeline; do
        status=0
        "$cudalab" explain "$id" --view "$view" --file solutions/*/"$id.cu" >"$scratch/out" 2>&1 || status=$?
        if [ "$status" = 1 ] && grep -qE 'is no image|needs a GPU|is not installed' "$scratch/out"; then
            continue
        elif [ "$status" = 0 ] && ! grep -qE '✗|Not right yet|^Line [0-9]|cut the film|unwritten|^.{81}' "$scratch/out"; then
            echo "ok     $id $view"
        else
            echo "FAILED $id $view"
            cat "$scratch/out"
            failures=$((failures + 1))
        fi
    done
done
[ "$failures" = 0 ]
