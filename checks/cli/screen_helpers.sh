# shellcheck shell=bash
# Drives the real screen through a tmux server of the test's own.

terminal() { tmux -S "$HOME/tmux.socket" -f /dev/null -u "$@"; }
screen() { terminal capture-pane -p; }
press() { terminal send-keys "$@"; }
resize() { terminal resize-window -x "$1" -y "$2"; }

# eventually COMMAND...: waits for it to succeed.
eventually() {
    local deadline=$((SECONDS + 240))
    until "$@"; do
        [ "$SECONDS" -lt "$deadline" ] || fail "$(screen 2>/dev/null || cat out)"$'\n'"never true: $*"
        sleep 0.05
    done
}

shows() { [[ $(screen | tr -s ' \n' ' ') == *"$1"* ]]; }
hides() { ! shows "$1"; }
sees() { eventually shows "$1"; }

# sit COLUMNS ROWS ARGUMENTS...: runs cudalab on a new terminal, which afterwards records its exit status,
# and the terminal's modes before and after.
sit() {
    trap 'terminal kill-server 2>/dev/null || true' EXIT
    # shellcheck disable=SC2016  # the inner shell expands these
    terminal new-session -d -x "$1" -y "$2" bash -c 'trap : INT; stty -g >modes.before
        TERM=${SCREEN_TERM:-screen-256color} LC_ALL=${SCREEN_LOCALE:-C.UTF-8} sh -c "echo \$\$ >pid; exec \"\$@\"" sh "$@"
        echo $? >status.new; stty -g >modes.after; mv status.new status; sleep 600' bash "$BUILT/cudalab" "${@:3}"
    terminal set status off
    resize "$1" "$2"
}

is_ordinary_screen() { [ "$(terminal display -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}')" = '0 1 0' ]; }

left_as_found() {
    eventually test -e status
    same "$(cat status)" "$1"
    same "$(cat modes.after)" "$(cat modes.before)"
    eventually is_ordinary_screen
}

# save_by_rename FILE: as vim and most other editors do it.
save_by_rename() {
    cp "$1" cudalab-work/.vector-add.cu.swap
    mv cudalab-work/.vector-add.cu.swap cudalab-work/vector-add.cu
}

endless_answer() { solve_body 'if (fork() == 0) setsid(), pause(); for (volatile int i = 0; i >= 0; i = i % 7) {}'; }
workers() { grep -lsa "TMPDIR=$TMPDIR" /proc/[0-9]*/environ | sed 's/environ$/cmdline/' | xargs -r grep -lsa internal-worker || true; }
no_workers() { [ -z "$(workers)" ]; }
