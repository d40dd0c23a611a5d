# What `cmake --install` gives. The tree can be moved: every path in it is relative.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

file(RELATIVE_PATH library_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
# One search path serves both trees. CMake would pad the build tree's with an empty entry, which
# makes the loader look for libraries in the working directory.
set_target_properties(
  regraft_cli
  PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/${library_from_program}"
             BUILD_WITH_INSTALL_RPATH ON
             EXPORT_NAME cli)
install(
  TARGETS regraft regraft_cli
  EXPORT regraft
  RUNTIME COMPONENT runtime
  LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS regraft_text_codec LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT runtime)

# The library holds its own copy of the rules. These are for people to read and to start from.
install(DIRECTORY rules DESTINATION ${CMAKE_INSTALL_DATADIR}/regraft COMPONENT rules)

# A wheel's own folder is inside Python's packages, where no shell would look.
set(shared ${CMAKE_INSTALL_DATADIR})
if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  set(shared ${SKBUILD_DATA_DIR}/share)
endif()
install(FILES cli/shell/regraft.1 DESTINATION ${shared}/man/man1 COMPONENT runtime)
install(FILES cli/shell/regraft.bash DESTINATION ${shared}/bash-completion/completions RENAME regraft
        COMPONENT runtime)
install(FILES cli/shell/regraft.fish DESTINATION ${shared}/fish/vendor_completions.d COMPONENT runtime)
install(FILES cli/shell/_regraft DESTINATION ${shared}/zsh/site-functions COMPONENT runtime)

install(DIRECTORY api/include/ engine/include/ TYPE INCLUDE COMPONENT development)

# Only the BGL headers need more than the standard library, and their users find Boost themselves.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/regraft)
install(
  EXPORT regraft
  NAMESPACE regraft::
  FILE regraftConfig.cmake
  DESTINATION ${package_folder}
  COMPONENT development)
write_basic_package_version_file(regraftConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/regraftConfigVersion.cmake DESTINATION ${package_folder}
        COMPONENT development)
