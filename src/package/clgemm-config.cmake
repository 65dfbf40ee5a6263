# find_package(clgemm) defines the libraries clgemm::clgemm and clgemm::clgemm-compat.
include(CMakeFindDependencyMacro)
find_dependency(OpenCL)

include("${CMAKE_CURRENT_LIST_DIR}/clgemm-targets.cmake")
