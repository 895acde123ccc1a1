# shellcheck shell=bash
# For the tests of a shared machine.

# site SETTINGS: from here on, the machine has a site file with these members of a JSON object.
site() {
    printf '{"format": 1,\n%s\n}\n' "$1" >site.json
    chmod 644 site.json
    export CUDALAB_SITE=$PWD/site.json
}

# ended_with STATUS: waits for the last background job.
ended_with() {
    local status=0
    wait $! || status=$?
    [ "$status" = "$1" ] || fail "exit status $status, not $1: $(cat out err)"
}

# fake_launcher CODE: ./launcher runs CODE, and then its arguments in another folder, with another /tmp,
# and with only the three standard streams, as pipes.
fake_launcher() {
    # shellcheck disable=SC2016  # the script expands these
    printf '#!/bin/bash\ncd %q\necho >>launches\n%s\n%s\n' "$PWD" "$1" \
        'cd / && TMPDIR=$TMPDIR/elsewhere exec "$@" < <(exec cat 2>/dev/null) 3>&-' >launcher
    chmod +x launcher
}

# launch_simulator [SETTINGS]: through $TEST_LAUNCHER, which is a list of JSON strings, or else a fake one.
# shellcheck disable=SC2120  # the settings are optional
launch_simulator() {
    [ -e launcher ] || fake_launcher :
    site "\"launcher\": [${TEST_LAUNCHER:-\"$PWD/launcher\"}], \"launch_simulator\": true, \"backend\": \"sim\"${1:+, $1}"
}

# One answer to vector-add, so one compile, that does whatever ./act says when it runs.
actor() {
    cat >answer.cu <<'SOURCE'
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>
__global__ void add(const float* a, const float* b, float* sum, int n, bool wrong) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) sum[i] = a[i] + b[i] + wrong;
  if (i == 0 && wrong) printf("from the kernel\n");
}
void solve(const float* a, const float* b, float* sum, int n) {
  char path[4096], act[32] = "";
  snprintf(path, sizeof path, "%s/act", getenv("HOME"));
  if (FILE* file = fopen(path, "r")) fgets(act, sizeof act, file), fclose(file);
  if (FILE* file = fopen(strcat(path, "ing"), "w")) fclose(file);
  if (strstr(act, "crash")) *(volatile int*)(size_t)n = 1;
  for (volatile bool loop = strstr(act, "loop"); loop;) {}
  while (strstr(act, "sleep")) pause();
  while (strstr(act, "print")) printf("%100000d\n", n);
  while (strstr(act, "eat")) memset(*new (void* volatile)(malloc(1 << 20)), 1, 1 << 20);
  if (strstr(act, "wrong")) printf("from the host \xC3\xA9\r\n"), fputs("a complaint", stderr);
  add<<<(n + 255) / 256, 256>>>(a, b, sum, n, strstr(act, "wrong"));
}
SOURCE
    echo "$1" >act
    rm -f acting
}

check_in_background() { "$BUILT/cudalab" check vector-add --file answer.cu --json --timeout 300 >out 2>err & }

# as UID UMASK COMMAND...: as an account with a home of its own.
as() {
    [ -d "home$1" ] || install -d -o "$1" -g "$1" "home$1"
    (umask "$2" && cd "home$1" && HOME=$PWD TMPDIR=$PWD XDG_CACHE_HOME='' \
        setpriv --reuid="$1" --regid="$1" --clear-groups "${@:3}")
}
