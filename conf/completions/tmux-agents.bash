# Completion for tmux-agents in bash.
_tmux_agents() {
  local word typed current=${COMP_WORDS[COMP_CWORD]}
  COMPREPLY=()
  while IFS=$'\t' read -r word _; do
    case $word in
      '<files>') _tmux_agents_paths default -f "$2" ;;
      '<directories>') _tmux_agents_paths dirnames -d "$2" ;;
      *)
        # bash 3.2 keeps --flag=value in one word, but replaces only the value.
        [[ $current != --*=* || $2 == --* ]] || word=${word#*=}
        # It does the same with api,@all, where it replaces only from the @.
        [[ $current != *,@* || $2 != @* ]] || word=@${word##*@}
        # And in box:api, it replaces only what follows the colon.
        typed=${COMP_LINE:0:COMP_POINT} typed=${typed##*[[:space:]]}
        while [[ $typed == *:* && $2 != *:* ]]; do typed=${typed#*:} word=${word#*:}; done
        # bash inserts the word as it is.
        [[ $word != *[^[:alnum:]_.,:%@-]* ]] || printf -v word %q "$word"
        COMPREPLY+=("$word")
        ;;
    esac
  done < <(command tmux-agents complete -- "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$current" 2>/dev/null)
}
# Usage: _tmux_agents_paths COMPOPT_OPTION COMPGEN_FLAG PREFIX. bash 3.2 has no compopt.
_tmux_agents_paths() {
  local path
  if type compopt >/dev/null 2>&1; then
    compopt -o "$1"
  else
    while IFS= read -r path; do COMPREPLY+=("$path"); done < <(compgen "$2" -- "$3")
    # Outside a subshell, this makes readline quote the paths and end a folder with a slash.
    compgen -f /dev/null/ >/dev/null
  fi
}
complete -F _tmux_agents tmux-agents
