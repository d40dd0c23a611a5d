# Completion for bash. Commands and options come from the program's own help.
_regraft() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices
  local commands command
  commands=$("$1" --help | sed -nE '/^Commands/,$ s/^  ([a-z]+) .*/\1/p')
  command=$(printf '%s\n' "${COMP_WORDS[@]:1:COMP_CWORD - 1}" | grep -Fxm1 "$commands")
  if [[ $word == -* ]]; then
    choices=$("$1" ${command:+"$command"} --help | grep -oE -- '--[a-z][a-z-]*')
  elif [[ -z $command && $previous != --plugin ]]; then
    choices=$commands
  elif [[ $previous == -r || $previous == --rules ]]; then
    choices=$("$1" list | sed -nE '/^Rule sets/,/^$/ s/^  ([^ ]+).*/\1/p')
  fi
  # With no match, bash goes on to file names.
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
  if [[ $previous == -r || $previous == --rules ]]; then
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
  fi
}
complete -o default -F _regraft regraft
