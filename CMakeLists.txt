cmake_minimum_required(VERSION 4.4)
project(gemmcheck VERSION 0.3.0 LANGUAGES C CXX
  DESCRIPTION "A test suite for OpenCL GEMMs, and a fast GEMM")

option(GEMMCHECK_BUILD_CHECKER "Build gemmcheck as well as clgemm" ${PROJECT_IS_TOP_LEVEL})
option(GEMMCHECK_BUILD_TESTS "Build the project's own tests" ${PROJECT_IS_TOP_LEVEL})
option(GEMMCHECK_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})
option(GEMMCHECK_WERROR "Treat compiler warnings as errors" OFF)
set(GEMMCHECK_SANITIZE "" CACHE STRING "The value of -fsanitize=, such as address,undefined")

# These apply to a whole build, so a project that includes this one decides them.
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "gemmcheck requires GCC 16 or later, but ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. Set CC and CXX to GCC 16, and configure "
    "again with --fresh; docs/install.md says where to get it.")
endif()

set(CMAKE_CXX_STANDARD 23)
# The project has no C++ modules, and scanning for them disables unity builds.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Werror=switch $<$<BOOL:${GEMMCHECK_WERROR}>:-Werror>)
add_compile_definitions(
  CL_TARGET_OPENCL_VERSION=120
  CL_HPP_TARGET_OPENCL_VERSION=120
  CL_HPP_MINIMUM_OPENCL_VERSION=120
  CL_HPP_ENABLE_EXCEPTIONS)

if(GEMMCHECK_SANITIZE)
  add_compile_options(-fsanitize=${GEMMCHECK_SANITIZE} -fno-sanitize-recover=all)
  add_compile_definitions(GEMMCHECK_SANITIZED _GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${GEMMCHECK_SANITIZE})
else()
  # GCC 16's libstdc++ is newer than that of the systems, drivers and host programs that our binaries
  # meet, so each binary has a private copy. libgcc_s stays shared: a process needs a single unwinder.
  # The sanitizers intercept libstdc++'s functions, and so need the shared library.
  add_link_options(-static-libstdc++ LINKER:--exclude-libs,ALL,--gc-sections)
endif()
# Drivers inherit a program's RPATH, but not its RUNPATH.
add_link_options(LINKER:--enable-new-dtags)

find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)

enable_testing()
include(src/embed_text.cmake)
add_subdirectory(src/clgemm)

if(GEMMCHECK_BUILD_CHECKER)
  set(Boost_USE_STATIC_LIBS ON)
  find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS program_options)
  find_package(fmt REQUIRED)
  find_package(GTest REQUIRED)
  find_package(nlohmann_json REQUIRED)
  find_package(pugixml REQUIRED)
  add_subdirectory(src/clstrict)
  include(src/gemmcheck/modules.cmake)
  add_subdirectory(filters)
  add_subdirectory(src/gemmcheck)
  add_subdirectory(test/tiers)
endif()

if(GEMMCHECK_BUILD_CHECKER AND GEMMCHECK_BUILD_TESTS)
  add_subdirectory(docs/examples)
  add_subdirectory(test)
endif()

if(GEMMCHECK_INSTALL)
  add_subdirectory(src/package)
  if(GEMMCHECK_BUILD_CHECKER)
    add_subdirectory(src/python)
  endif()
endif()
