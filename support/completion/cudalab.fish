# Completion of cudalab for fish. The program itself names the candidates.
function __cudalab_candidates
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l option (string match -r -- '^--[^=]+(?==)' "$typed")
    set -l program (string replace -r '^~/' $HOME/ -- $words[1])
    set typed (string replace -r -- '^--[^=]+=' '' "$typed")
    $program completion words -- $words[2..] $option "$typed" 2>/dev/null
end

function __cudalab_words
    set -l prefix (commandline -ct | string match -r -- '^--[^=]+=')
    for candidate in (__cudalab_candidates)
        switch $candidate
            case :folder
                __fish_complete_directories
            case :file
            case '*'
                printf '%s\n' "$prefix$candidate"
        end
    end
end

complete --command cudalab --no-files --arguments '(__cudalab_words)'
complete --command cudalab --force-files --condition 'contains :file (__cudalab_candidates)'
