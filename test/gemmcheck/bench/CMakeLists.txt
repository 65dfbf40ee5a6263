add_library(mock_cuda MODULE mock_cuda.cpp)
set_target_properties(mock_cuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/mock-cuda)

gemmcheck_test(bench_tests SOURCES bench_test.cpp tune_test.cpp
  LIBRARIES gemmcheck_bench
  NEEDS gemmcheck faulty_plugin mock_cuda)
