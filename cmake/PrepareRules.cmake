# Puts the shipped op tables and rule sets into the library already lowered; see dsl/image/image.h.
# A program made of the library's own objects does that, so the build must be able to run one.
set(image_source ${PROJECT_BINARY_DIR}/shipped_image.cpp)
target_sources(regraft PRIVATE ${image_source})
if(NOT REGRAFT_PREPARE_RULES OR CMAKE_CROSSCOMPILING)
  file(CONFIGURE OUTPUT ${image_source} CONTENT
       "extern \"C\" const char* const regraft_shipped_image = nullptr;\n")
  return()
endif()

add_executable(regraft_prepare ${CMAKE_CURRENT_LIST_DIR}/prepare_rules.cpp)
target_link_libraries(regraft_prepare PRIVATE regraft_internal regraft_engine regraft_dsl regraft_ops
                                              regraft_builtin regraft_formats regraft_api)
set(IMAGE ${PROJECT_BINARY_DIR}/shipped_image.bin)
add_custom_command(
  OUTPUT ${IMAGE}
  COMMAND regraft_prepare ${IMAGE}
  DEPENDS regraft_prepare
  COMMENT "Preparing the shipped rules")
configure_file(${CMAKE_CURRENT_LIST_DIR}/shipped_image.cpp.in ${image_source} @ONLY)
set_source_files_properties(${image_source} PROPERTIES OBJECT_DEPENDS ${IMAGE})
