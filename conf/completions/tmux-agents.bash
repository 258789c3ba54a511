# Completion for tmux-agents in bash.
_tmux_agents() {
  local word current=${COMP_WORDS[COMP_CWORD]}
  COMPREPLY=()
  while IFS=$'\t' read -r word _; do
    case $word in
      '<files>') compopt -o default ;;
      '<directories>') compopt -o dirnames ;;
      *)
        # bash inserts the word as it is.
        [[ $word != *[^[:alnum:]_.,%-]* ]] || printf -v word %q "$word"
        COMPREPLY+=("$word")
        ;;
    esac
  done < <(command tmux-agents complete -- "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$current" 2>/dev/null)
}
complete -F _tmux_agents tmux-agents
