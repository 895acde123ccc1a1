# Completion of cudalab for bash. The program itself names the candidates.
# shellcheck shell=bash
_cudalab() {
    local words=() word index candidates
    # bash makes three words of --option=value, and leaves quotes and backslashes in each word.
    for ((index = 1; index < COMP_CWORD; index++)); do
        # shellcheck disable=SC2162  # to take the backslashes out
        read word <<<"${COMP_WORDS[index]//[\"\']/}"
        [ "$word" = = ] || words+=("$word")
    done
    mapfile -t candidates < <("${1/#\~\//$HOME/}" completion words -- "${words[@]}" "${2#=}" 2>/dev/null)
    COMPREPLY=()
    case ${candidates[0]:-} in
    :file) compopt -o default ;;
    :folder) compopt -o dirnames ;;
    *) COMPREPLY=("${candidates[@]%%$'\t'*}") ;;
    esac
}
complete -F _cudalab cudalab
