# `cpack` makes a Debian package of all that is installed.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Regraft maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "Rewrites XLA HLO text, TensorFlow GraphDefs and ONNX models by rules in one language.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS graphviz)
include(CPack)
