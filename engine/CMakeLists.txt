regraft_component(engine)
