# Completion for tmux-agents in fish.
function __tmux_agents_complete
    set -l current (commandline -ct)
    set -l offers (command tmux-agents complete -- (commandline -opc)[2..] "$current" 2>/dev/null)
    switch "$offers[1]"
        case '<files>'
            __fish_complete_path "$current"
        case '<directories>'
            __fish_complete_directories "$current"
        case '*'
            string join \n -- $offers
    end
end
complete -c tmux-agents -f -a '(__tmux_agents_complete)'
