# Completion of cudalab for fish. The program itself names the candidates.
function __cudalab_candidates
    set -l words (commandline -opc) (commandline -ct | string collect --allow-empty)
    set -l prefix ''
    if set -l parts (string match -r -- '^(--[^=]+)=(.*)' $words[-1])
        set prefix $parts[2]=
        set words $words[1..-2] $parts[2] "$parts[3]"
    end
    set -l program (string replace -r '^~/' $HOME/ -- $words[1])
    set -l candidates ($program completion words -- $words[2..] 2>/dev/null)
    switch "$candidates[1]"
        case :file
            set candidates (__fish_complete_path "$words[-1]")
        case :folder
            set candidates (__fish_complete_directories "$words[-1]")
    end
    string join -- \n $prefix$candidates
end

complete --command cudalab --no-files --arguments '(__cudalab_candidates)'
