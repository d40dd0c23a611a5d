regraft_component(
  api
  LIBRARIES ${CMAKE_DL_LIBS}
  SOURCES
    host.cpp
    interface.cpp
    known_formats.cpp
    library.cpp
    model.cpp
    plain_data.cpp
    plugins.cpp
    rules.cpp)
target_compile_definitions(regraft_api PRIVATE BOOST_DLL_USE_STD_FS
                                               REGRAFT_VERSION="${PROJECT_VERSION}")

# The assembler reads the files of rules/ itself, so a change to one rebuilds in an instant.
set(folder ${PROJECT_SOURCE_DIR}/rules)
file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.graft ${folder}/*.yaml)
foreach(name IN LISTS names)
  string(APPEND SHIPPED_FILES "  embed \"${name}\"\n  .incbin \"${folder}/${name}\"\n2:\n")
endforeach()
configure_file(shipped_data.cpp.in shipped_data.cpp @ONLY)
list(TRANSFORM names PREPEND ${folder}/ OUTPUT_VARIABLE paths)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/shipped_data.cpp)
set_source_files_properties(${generated} PROPERTIES OBJECT_DEPENDS "${paths}")
target_sources(regraft_api PRIVATE ${generated})
