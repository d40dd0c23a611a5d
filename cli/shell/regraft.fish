# Completion for fish. Commands and options come from the program's own help.
complete -c regraft -f -n __fish_use_subcommand \
    -a "(regraft --help | sed -nE '/^Commands/,\$ s/^  ([a-z]+) +/\\1\\t/p')"
complete -c regraft -n 'string match -q -- "-*" (commandline -ct)' \
    -a "(regraft (commandline -opc)[2] --help | grep -oE -- '--[a-z][a-z-]*')"
complete -c regraft -s r -l rules -r \
    -a "(regraft list | sed -nE '/^Rule sets/,/^\$/ s/^  ([^ ]+) */\\1\\t/p')"
