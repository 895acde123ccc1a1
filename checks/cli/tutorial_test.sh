# shellcheck shell=bash

# A block after a line "`PATH`:" is that file. In a console block, "$ " begins a command, and each other line
# is something that the command before it says.
test_the_tutorial_works_as_written() {
    local line block='' file='' claims=0
    while IFS= read -r line <&3; do
        case $block:$line in
        :'```'?*) block=${line#'```'} ;;
        *:'```') block='' file='' ;;
        :'`'*'`:') file=${line//[\`:]/} && : >"$file" ;;
        :*) ;;
        console:'$ '*) eval "${line#'$ '}" >out 2>err || true ;;
        console:*) says "$line" && claims=$((claims + 1)) ;;
        *) printf '%s\n' "$line" >>"$file" ;;
        esac
    done 3<"$ROOT/docs/tutorial.md"
    [ "$claims" -ge 9 ] || fail "only $claims outputs were compared"
    [ "$(wc -l <my-course/lessons/smooth.lua)" -lt 40 ] || fail "the lesson has 40 lines or more"
}
