#!/bin/sh
# The plugin's entry point, for TPM and for run-shell.
# It prints nothing and exits 0, because tmux shows anything else by putting a pane in view mode.
exec </dev/null >/dev/null 2>&1

case $0 in
  /*) self=$0 ;;
  *) self=$PWD/$0 ;;
esac
[ ! -L "$self" ] || self=$(readlink -f "$self")
root=${self%/*}
# shellcheck source=scripts/prerequisites.sh
. "$root/scripts/prerequisites.sh"

if tmux_is_supported && find_env run && "$root/scripts/tmux-agents" load; then
  exit 0
fi
# Building, and waiting for someone to tell, must not hold up tmux.
"$root/scripts/set-up" &
