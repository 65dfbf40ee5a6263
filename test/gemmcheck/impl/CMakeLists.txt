function(add_small_blas name)
  add_library(${name} SHARED small_blas.c)
  target_compile_definitions(${name} PRIVATE ${ARGN})
  target_compile_options(${name} PRIVATE -O2)
endfunction()
add_small_blas(blas-plain PREFIX= SUFFIX= INTEGER=int)
add_small_blas(blas-renamed PREFIX=acme_ SUFFIX=64_ INTEGER=int64_t ONLY_STRIDED)
add_small_blas(blas-fortran PREFIX= SUFFIX= INTEGER=int64_t FORTRAN)

add_library(counted_builds MODULE counted_builds.cpp)
target_link_libraries(counted_builds PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})

gemmcheck_test(impl_tests
  SOURCES adapters_test.cpp description_test.cpp examples_test.cpp fp8_test.cpp host_blas_test.cpp
          host_plugin_test.cpp limits_test.cpp macro_guard_test.cpp
  LIBRARIES gemmcheck_impl
  NEEDS gemmcheck clgemm-compat example-plugin faulty_plugin blas-plain blas-renamed blas-fortran
        counted_builds)

# Debian installs the reference BLAS here, and links libblas.so.3 to a faster implementation.
set(NETLIB_BLAS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/blas/libblas.so.3
  CACHE FILEPATH "Netlib's reference BLAS, for the tests")
set(ATLAS_BLAS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/atlas/libblas.so.3
  CACHE FILEPATH "ATLAS, for the tests")
target_compile_definitions(impl_tests PRIVATE NETLIB_BLAS="${NETLIB_BLAS}" ATLAS_BLAS="${ATLAS_BLAS}")
