# Completion for bash. Commands and options come from the program's own help.
_regraft() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices
  if [[ $word == -* ]]; then
    choices=$("$1" "${COMP_WORDS[@]:1:COMP_CWORD > 1}" --help | grep -oE -- '--[a-z][a-z-]*')
  elif ((COMP_CWORD == 1)); then
    choices=$("$1" --help | sed -nE '/^Commands/,$ s/^  ([a-z]+) .*/\1/p')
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
