cmake_minimum_required(VERSION 3.25)
project(pipeline_plugin LANGUAGES CXX)

if(NOT TARGET regraft::regraft)
  find_package(regraft REQUIRED)
endif()

add_library(pipeline MODULE pipeline.cpp)
target_link_libraries(pipeline PRIVATE regraft::regraft)
