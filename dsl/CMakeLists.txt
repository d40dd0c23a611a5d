regraft_component(dsl yaml-cpp)
