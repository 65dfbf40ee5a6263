# The options are a library, because the tier programs also use them.
gemmcheck_module(cli
  SOURCES arguments.cpp options.cpp outputs.cpp
  PUBLIC gemmcheck_session
  PRIVATE gemmcheck_import Boost::program_options)

add_library(gemmcheck_commands STATIC bench.cpp case.cpp devices.cpp exec.cpp fuzz.cpp init.cpp
  list.cpp probe.cpp report.cpp run.cpp tune.cpp variant_fallback.cpp)
target_compile_definitions(gemmcheck_commands INTERFACE GEMMCHECK_VERSION="${PROJECT_VERSION}")
target_link_libraries(gemmcheck_commands
  PUBLIC gemmcheck_cli
  PRIVATE gemmcheck_bench gemmcheck_infer gemmcheck_probe)

add_executable(gemmcheck main.cpp)
target_link_libraries(gemmcheck PRIVATE gemmcheck_commands)

add_executable(write-manual write_manual.cpp)
target_link_libraries(write-manual PRIVATE gemmcheck_commands Boost::headers)
set_target_properties(write-manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(TARGET write-manual POST_BUILD COMMAND write-manual
  BYPRODUCTS ${PROJECT_BINARY_DIR}/gemmcheck.1 ${PROJECT_BINARY_DIR}/gemmcheck.bash
  WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(gemmcheck write-manual)

gemmcheck_set_cold(gemmcheck_commands gemmcheck write-manual)
