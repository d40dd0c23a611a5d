cmake_minimum_required(VERSION 3.25)
project(embed LANGUAGES CXX)

# A project that has added Regraft's sources, as FetchContent does, has the target already.
if(NOT TARGET regraft::regraft)
  find_package(regraft 0.1 REQUIRED)
endif()

add_executable(embed main.cpp)
target_link_libraries(embed PRIVATE regraft::regraft)
