gemmcheck_module(device
  SOURCES backend.cpp checker.cpp crash.cpp device.cpp fixture.cpp oclgrind.cpp only_device.cpp
          pages.cpp pocl_cache.cpp scenarios.cpp scratch.cpp storage.cpp strict.cpp
  PUBLIC gemmcheck_check gemmcheck_impl
  PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# Python's interpreter loads it too, and has no sanitizer runtime.
add_library(gemmcheck-device-filter MODULE device_filter.c)
target_include_directories(gemmcheck-device-filter SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_compile_options(gemmcheck-device-filter PRIVATE -fno-sanitize=all)
target_link_options(gemmcheck-device-filter PRIVATE -fno-sanitize=all)

add_dependencies(gemmcheck_device clstrict gemmcheck-device-filter)  # loaded at run time with dlopen()
