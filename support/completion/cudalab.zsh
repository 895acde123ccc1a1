#compdef cudalab
# Completion of cudalab for zsh. The program itself names the candidates.
_cudalab() {
    local -a before candidates
    local program=${(Q)words[1]}
    before=("${(@Q)words[2,CURRENT-1]}")
    compset -P 1 '--*=' && before+=("${IPREFIX%=}")
    candidates=(${(f)"$("${program/#\~\//$HOME/}" completion words -- "${before[@]}" "$PREFIX" 2>/dev/null)"})
    case $candidates[1] in
    :file) _files ;;
    :folder) _files -/ ;;
    *)
        candidates=("${(@)candidates/$'\t'/:}")
        _describe cudalab candidates
        ;;
    esac
}

# zsh either loads this file from $fpath to complete a line, or reads it once at start-up.
if [[ $funcstack[1] == _cudalab ]]; then _cudalab "$@"; else compdef _cudalab cudalab; fi
