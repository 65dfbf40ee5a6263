add_executable(clstrict_tests
  api_test.cpp
  builtin_declarations_test.cpp
  builtins_test.cpp
  cache_test.cpp
  collectives_test.cpp
  compiler_test.cpp
  coverage_test.cpp
  finding_cases.cpp
  findings_test.cpp
  host.cpp
  images_test.cpp
  inline_ptx_test.cpp
  instrumentation_test.cpp
  intel_matrix_test.cpp
  limits_test.cpp
  math_test.cpp
  matrix_host.cpp
  nvidia_matrix_test.cpp
  profiles_test.cpp
  recorded_matrix_test.cpp
  memory_model_test.cpp
  schedules_test.cpp
  undefined_contents_test.cpp)
target_compile_options(clstrict_tests PRIVATE -O0)
target_compile_definitions(clstrict_tests PRIVATE CLSTRICT_LIBRARY="$<TARGET_FILE:clstrict>"
  H100_REGISTERS_FILE="${CMAKE_CURRENT_SOURCE_DIR}/h100_registers.txt"
  CLSTRICT_CLANG_EXECUTABLE="${CLSTRICT_CLANG_EXECUTABLE}")
target_link_libraries(clstrict_tests PRIVATE clstrict_header OpenCL::OpenCL GTest::gmock_main fmt::fmt
  Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(clstrict_tests clstrict)

# As one process, since many tests share a program.
add_test(NAME clstrict COMMAND clstrict_tests)
set_tests_properties(clstrict PROPERTIES TIMEOUT 600
  ENVIRONMENT XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache)
