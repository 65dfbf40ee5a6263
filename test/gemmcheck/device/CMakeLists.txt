add_library(mock_gpu MODULE mock_gpu.cpp)
target_link_libraries(mock_gpu PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})

gemmcheck_test(device_tests SOURCES checker_test.cpp gpu_test.cpp oclgrind_test.cpp
    pocl_cache_test.cpp
  LIBRARIES gemmcheck_device
  NEEDS gemmcheck mock_gpu faulty_plugin)
