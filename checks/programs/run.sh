#!/usr/bin/env bash
# Runs every program here through `cudalab run` in the simulator.
#   correct/   must print their .out, recorded on a real GPU, with no finding
#   mistakes/  must get the finding on their first line:  // expect: KIND LINE[,LINE...]
#   refused/   make calls that fail: each must return what it did on a real GPU, and be a finding
#   checks/programs/run.sh BUILD_FOLDER JOBS [PATTERN]
# With BACKEND=gpu and the pattern `correct`, it compares the recordings with a card.
set -euo pipefail
cd "$(dirname "$0")/../.."

# shellcheck disable=SC2016  # these are jq's variables
holds() {
    local file=$1 first
    read -r -a first <"$file"
    case $file in
    */correct/*) jq -e --rawfile out "${file%.cu}.out" '.status == "passed" and .findings == [] and .stdout == $out' ;;
    */mistakes/*) jq -e --arg kind "${first[2]}" --argjson lines "[${first[3]}]" \
        '.status == "failed" and (.findings[0] | .kind == $kind and IN(.line; $lines[]))' ;;
    *) jq -e --rawfile out "${file%.cu}.out" '.status == "failed" and .findings != [] and .stdout == $out' ;;
    esac >/dev/null
}

if [ "$1" = --one ]; then
    report=$("$2/cudalab" run "$3" --backend "${BACKEND:-sim}" --timeout 300 --json || true)
    if [ -n "$report" ] && holds "$3" <<<"$report"; then
        echo "ok     $3"
    else
        echo "FAILED $3: $(jq -c '{status, findings: .findings[:2], notes, stdout: .stdout[:300]}' <<<"$report")"
    fi
    exit
fi

printf '%s\n' checks/programs/{correct,mistakes,refused}/*.cu | grep -e "${3:-}" |
    xargs -P "$2" -n 1 "$0" --one "$1" | awk -f checks/tally.awk
