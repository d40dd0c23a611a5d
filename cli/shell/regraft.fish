# Completion for fish. Commands and options come from the program's own help.
function __regraft_commands
    regraft --help | sed -nE '/^Commands/,$ s/^  ([a-z]+) +/\1\t/p'
end

function __regraft_command
    set -l known (__regraft_commands | cut -f1)
    for word in (commandline -opc)
        contains -- $word $known; and echo $word; and return
    end
    return 1
end

complete -c regraft -f -n 'not __regraft_command >/dev/null' -a '(__regraft_commands)'
complete -c regraft -l plugin -r -F
complete -c regraft -n 'string match -q -- "-*" (commandline -ct)' \
    -a "(regraft (__regraft_command) --help | grep -oE -- '--[a-z][a-z-]*')"
complete -c regraft -s r -l rules -r \
    -a "(regraft list | sed -nE '/^Rule sets/,/^\$/ s/^  ([^ ]+) */\\1\\t/p')"
