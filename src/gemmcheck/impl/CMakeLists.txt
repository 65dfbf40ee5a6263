add_library(gemmcheck_plugin INTERFACE)
add_library(gemmcheck::plugin ALIAS gemmcheck_plugin)
target_include_directories(gemmcheck_plugin INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src/gemmcheck/include>)
target_link_libraries(gemmcheck_plugin INTERFACE OpenCL::OpenCL)

gemmcheck_module(impl
  SOURCES c_source.cpp cblas.cpp clblas.cpp clblast.cpp clblast_parameters.cpp clgemm.cpp
          clgemm_tuning.cpp cublas.cpp host_blas.cpp implementation.cpp library.cpp plugin.cpp
          kernel/adapter.cpp kernel/binaries.cpp kernel/binding.cpp kernel/build_options.cpp
          kernel/declarations.cpp kernel/description.cpp kernel/entries.cpp kernel/launch.cpp
          kernel/limits.cpp kernel/macro_guard.cpp kernel/memories.cpp kernel/program.cpp
          kernel/scalar_type.cpp kernel/source_text.cpp kernel/sub_groups.cpp
          python/adapter.cpp python/process.cpp
  PUBLIC gemmcheck_case clstrict_header OpenCL::OpenCL
  PRIVATE clgemm gemmcheck_json gemmcheck_plugin ${CMAKE_DL_LIBS})
embed_text(gemmcheck_impl python_server FILES python/server.py)
