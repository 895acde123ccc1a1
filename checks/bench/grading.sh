#!/usr/bin/env bash
# Grades 100 learners, among them an endless loop, a crash, a huge allocation and a missing file. It interrupts
# the grading, kills it, lets it resume, and compares each row with the right one. The learners share a login.
#   checks/bench/grading.sh PROGRAM [DISTINCT]
# The right answers are DISTINCT different files (4 by default, up to 88); each takes a compile.
set -euo pipefail
cudalab=$(realpath "$1") distinct=${2:-4}
root=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
echo '{"format": 1, "worker_memory_mb": 1024}' >site.json
export CUDALAB_SITE=$scratch/site.json
plain=("$root"/solutions/*/vector-add.plain.cu)

# The right answer, with these statements at the start of solve.
after() {
    printf '#include <%s>\n' cstdio cstdlib cstring unistd.h sys/mman.h
    code=$1 awk '{ print } /^void solve/ { print ENVIRON["code"] }' "${plain[0]}"
}

# learner STATUS WORDS <SOURCE: the row must have that status, and those words in its detail.
count=0
learner() {
    local name=learner$((++count))
    export CUDALAB_WORKSPACE=$scratch/$name
    "$cudalab" class join class --name "$name" >/dev/null
    cat >"$("$cudalab" path vector-add)"
    [ "$1" = missing ] || "$cudalab" submit vector-add >/dev/null
    jq -n --arg name "$name" --arg status "$1" --arg words "$2" '{$name, $status, $words}' >>expected.json
}

"$cudalab" class new class >/dev/null
mkdir -m 700 hidden
echo 'return { { n = 777 }, { n = 5003 } }' >hidden/vector-add.lua
learner timeout 'still running' < <(after 'for (volatile int i = 0;; i = 0) {}')
learner failed 'Segmentation fault' < <(after '*(volatile int*)nullptr = 1;')
learner failed bad_alloc < <(after 'char* volatile p = new char[1ull << 46]; p[0] = 1;')
learner failed memory < <(after 'for (;;) mmap(0, 1 << 26, 3, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);')
learner missing Nothing </dev/null
learner failed processes < <(after 'for (int i = 0; i < 300 + 4 * sysconf(_SC_NPROCESSORS_ONLN); i++) if (!fork()) break; pause();')
learner failed printed < <(after 'for (;;) puts("and on, and on, and on, and on, and on, and on, and on, and on");')
learner failed 'exit(0)' < <(after 'puts("{\"status\": \"passed\"}"); exit(0);')
learner failed 'hidden case' < <(after 'if (n == 777) return;')
learner failed 'sum[' < <(sed 's/a\[i\] + b/a[i] - b/' "${plain[0]}")
learner compile-error 'No such file' < <(echo "#include \"${plain[0]}\"")
learner compile-error 'not found' < <(after "asm(\".pushsection .rodata; .incbin \\\"${plain[0]}\\\"; .popsection\");")
while [ $count -lt 100 ]; do learner passed '' < <(after "// version $((count % distinct))"); done

grade=("$cudalab" class grade class --hidden hidden)
saved() { compgen -G 'class/grades/.verdicts/*.json' | wc -l || true; }
SECONDS=0
for signal in TERM KILL; do
    enough=$(($(saved) + 2))
    TMPDIR=$scratch "${grade[@]}" >/dev/null 2>&1 &
    while [ "$(saved)" -lt $enough ] && kill -0 $!; do sleep 0.1; done
    kill -$signal $!
    wait $! 2>/dev/null || true
    echo "SIG$signal after $(saved) verdicts"
done
"${grade[@]}" | tee summary.txt
grep -q Resumed summary.txt

jq -r --slurpfile expected expected.json --arg seconds $SECONDS '
    [.rows[] | . as $row | ($expected[] | select(.name == $row.name)) as $right
     | select(.status != $right.status or (.detail | contains($right.words) | not)
              or .score != if .status == "passed" then 1 else 0 end)
     | "\(.name) is \(.status), and should be \($right.status) with \"\($right.words)\": \(.detail)\n"] as $wrong
    | "\($wrong | add // "")\((.rows | length) - ($wrong | length)) right rows of 100, in \($seconds) s\n"
    | if $wrong == [] then . else halt_error(1) end' class/grades/grades.json | tee result.txt
grep -q '^100 right' result.txt
[ "$(wc -l <class/grades/grades.csv)" = 101 ] && [ "$(find class/grades -name results.json | wc -l)" = 100 ]
