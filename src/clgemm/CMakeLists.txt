add_library(clgemm_objects OBJECT
  api.cpp
  call_log.cpp
  cpu_block_sizes.cpp
  cpu_path.cpp
  cpu_skinny_path.cpp
  description.cpp
  device.cpp
  dispatch.cpp
  executor.cpp
  gemm_arguments.cpp
  gpu_configs.cpp
  gpu_dpas_path.cpp
  gpu_mma_path.cpp
  gpu_path.cpp
  gpu_simt_path.cpp
  gpu_skinny_path.cpp
  kernel.cpp
  kernel_sources.cpp
  path.cpp
  repacker.cpp
  self_check.cpp
  tuning.cpp
  validate.cpp
  workspace_pool.cpp)
set_target_properties(clgemm_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(clgemm_objects PUBLIC include PRIVATE .)
target_link_libraries(clgemm_objects PUBLIC OpenCL::OpenCL Threads::Threads)

# The programs that kernel_sources.cpp includes.
set(kernels BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/clkernels FILES problem.cl)
embed_text(clgemm_objects cpu_source ${kernels} vector.cl cpu/common.cl cpu/load_store.cl
  cpu/transpose.cl cpu/pack.cl cpu/microkernel.cl cpu/epilogue.cl cpu/packed_gemm.cl)
embed_text(clgemm_objects cpu_skinny_source ${kernels} vector.cl element.cl cpu/common.cl
  cpu/load_store.cl cpu/transpose.cl cpu/skinny_pack.cl cpu/skinny_dot.cl cpu/skinny_axpy.cl
  cpu/skinny_gemm.cl)
set(gpu_kernels ${kernels} vector.cl gpu/global_access.cl)
set(tiling ${gpu_kernels} gpu/tile_scheduler.cl gpu/tile_iterator.cl)
set(pipeline gpu/mainloop.cl gpu/epilogue.cl gpu/tiled_gemm.cl)
embed_text(clgemm_objects gpu_source ${tiling} gpu/vector_product.cl gpu/mma_simt.cl
  gpu/copy_sync.cl ${pipeline})
embed_text(clgemm_objects gpu_mma_source ${tiling} gpu/ptx.cl gpu/mma_sync.cl gpu/copy_async.cl
  ${pipeline})
embed_text(clgemm_objects gpu_dpas_source ${tiling} gpu/mma_dpas.cl gpu/copy_sync.cl ${pipeline})
embed_text(clgemm_objects gpu_skinny_source ${gpu_kernels} element.cl gpu/vector_product.cl
  gpu/gemv.cl)
embed_text(clgemm_objects repack_source ${gpu_kernels} gpu/repack.cl)
embed_text(clgemm_objects ptx_probe_source BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/clkernels
  FILES gpu/ptx_probe.cl)
embed_text(clgemm_objects split_k_reduce_source ${kernels} element.cl split_k_reduce.cl)

# A shared library of clgemm_objects and the further sources given, exporting only what the version
# script names. That also keeps its copy of the OpenCL C++ bindings apart from the caller's.
function(clgemm_add_library name version_script)
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/${version_script})
  add_library(${name} SHARED $<TARGET_OBJECTS:clgemm_objects> ${ARGN})
  add_library(clgemm::${name} ALIAS ${name})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  target_link_libraries(${name} PUBLIC OpenCL::OpenCL PRIVATE Threads::Threads)
  target_link_options(${name} PRIVATE LINKER:--version-script=${script},-Bsymbolic-functions)
  set_target_properties(${name} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${script})
endfunction()

clgemm_add_library(clgemm exports.map)
clgemm_add_library(clgemm-compat compat/exports.map
  compat/call.cpp compat/clblas.cpp compat/clblast.cpp compat/interposition.cpp)
target_link_libraries(clgemm-compat PRIVATE ${CMAKE_DL_LIBS})
