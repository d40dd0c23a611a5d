regraft_component(formats protobuf::libprotobuf)
target_include_directories(regraft_formats SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
