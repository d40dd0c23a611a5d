regraft_component(builtin)
