# find_package(gemmcheck) defines the program gemmcheck::gemmcheck, the header-only library
# gemmcheck::plugin and the function gemmcheck_add_test.
include(CMakeFindDependencyMacro)
find_dependency(OpenCL)

include("${CMAKE_CURRENT_LIST_DIR}/gemmcheck-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/gemmcheck_add_test.cmake")
