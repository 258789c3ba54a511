#compdef tmux-agents
# Completion for tmux-agents in zsh: source it after compinit, or save it in $fpath as _tmux-agents.
_tmux-agents() {
  local line summary
  local -a offers
  for line in ${(f)"$(command tmux-agents complete -- "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"}; do
    case $line in
      '<files>') _files; return ;;
      '<directories>') compset -P 1 '--*='; _files -/; return ;;
    esac
    summary=${line#*$'\t'}
    offers+=("${${line%%$'\t'*}//:/\\:}${summary:+:$summary}")
  done
  _describe tmux-agents offers
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
  _tmux-agents "$@"
else
  compdef _tmux-agents tmux-agents
fi
