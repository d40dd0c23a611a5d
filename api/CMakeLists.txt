regraft_component(api Boost::filesystem nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
