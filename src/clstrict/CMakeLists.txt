set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)

# All that a host needs. The library itself is loaded by the ICD loader, and never linked.
add_library(clstrict_header INTERFACE)
target_include_directories(clstrict_header INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

# A launch spends its time here.
add_library(clstrict_runtime OBJECT
  runtime/access_checks.cpp
  runtime/builtin_support.cpp
  runtime/access_messages.cpp
  runtime/async_copies.cpp
  runtime/atomics.cpp
  runtime/happens_before.cpp
  runtime/step_budget.cpp
  runtime/fibers.cpp
  runtime/images.cpp
  runtime/segments.cpp
  runtime/pixels.cpp
  runtime/printf.cpp
  runtime/launch_state.cpp
  runtime/race_detector.cpp
  runtime/release_graph.cpp
  runtime/scheduler.cpp
  runtime/undefined_contents.cpp
  runtime/work_group.cpp)

# Inline PTX, and Intel's matrix and 2D block functions.
add_library(clstrict_instructions OBJECT
  instructions/element_types.cpp
  instructions/intel_functions.cpp
  instructions/matrix_instructions.cpp
  instructions/multiply_accumulate.cpp
  instructions/ptx_address.cpp
  instructions/ptx_arithmetic.cpp
  instructions/ptx_decoder.cpp
  instructions/ptx_memory.cpp
  instructions/ptx_statement.cpp
  instructions/ptx_warp.cpp
  instructions/routine.cpp)
# Without traps, GCC vectorizes the conditional arithmetic of multiply_accumulate.cpp.
target_compile_options(clstrict_instructions PRIVATE -O2 -fno-trapping-math -ffp-contract=off)

add_library(clstrict SHARED
  api/buffers.cpp
  api/context.cpp
  api/entry.cpp
  api/kernel.cpp
  api/launch_limits.cpp
  api/launches.cpp
  api/platform.cpp
  api/program.cpp
  api/queue.cpp
  api/transfers.cpp
  compiler/cast_rewriter.cpp
  compiler/disk_cache.cpp
  compiler/executable.cpp
  compiler/file_descriptor.cpp
  compiler/front_end.cpp
  compiler/inline_ptx.cpp
  compiler/toolchain.cpp
  coverage.cpp
  mapped_memory.cpp
  profiles.cpp
  records.cpp
  string_utils.cpp)

# The only target that links LLVM. It uses the C API, so LLVM may have another libstdc++. The library
# finds it at this relative path, in the build tree and when installed.
set(instrumenter_directory gemmcheck)
find_path(CLSTRICT_LLVM_INCLUDE_DIR llvm-c/Core.h HINTS /usr/lib/llvm-22/include REQUIRED)
find_library(CLSTRICT_LLVM_LIBRARY LLVM-22 REQUIRED)
add_executable(clstrict-instrument
  compiler/instrumenter/builtin_bitcode.cpp
  compiler/instrumenter/builtin_library.cpp
  compiler/instrumenter/coverage_instrumenter.cpp
  compiler/instrumenter/function_analysis.cpp
  compiler/instrumenter/function_instrumenter.cpp
  compiler/instrumenter/llvm_api.cpp
  compiler/instrumenter/lowering.cpp
  compiler/instrumenter/main.cpp
  compiler/instrumenter/memory_instrumenter.cpp
  compiler/instrumenter/module_instrumenter.cpp
  compiler/instrumenter/signatures.cpp
  compiler/instrumenter/subscripts.cpp
  compiler/instrumenter/type_alignments.cpp
  compiler/instrumenter/vector_accesses.cpp
  compiler/instrumenter/vendor_calls.cpp
  string_utils.cpp)
set_target_properties(clstrict-instrument PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${instrumenter_directory})
target_include_directories(clstrict-instrument SYSTEM PRIVATE ${CLSTRICT_LLVM_INCLUDE_DIR})
target_compile_options(clstrict-instrument PRIVATE -O0)
target_link_libraries(clstrict-instrument PRIVATE ${CLSTRICT_LLVM_LIBRARY})
target_link_options(clstrict-instrument PRIVATE -fno-sanitize=all)
target_compile_definitions(clstrict PRIVATE
  CLSTRICT_INSTRUMENTER_PATH="${instrumenter_directory}/clstrict-instrument")
add_dependencies(clstrict clstrict-instrument)

embed_text(clstrict prelude FILES builtins/prelude.cl builtins/matrix_prelude.cl)
embed_text(clstrict-instrument checks FILES compiler/instrumenter/checks.ll)

# The built-in functions are one translation unit, in this order. The instrumenter embeds its bitcode.
set(builtin_sources
  common.cl
  work_items.cl
  math.cl
  geometric.cl
  integers.cl
  relational.cl
  conversions.cl
  transfers.cl
  collectives.cl
  non_uniform.cl
  atomics.cl
  atomic_aliases.cl
  images.cl
  block_io.cl
  tf32.cl)
list(TRANSFORM builtin_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/builtins/)
list(TRANSFORM builtin_sources PREPEND --include= OUTPUT_VARIABLE builtin_includes)
set(builtin_bitcode ${CMAKE_CURRENT_BINARY_DIR}/builtins.bc)
find_program(CLSTRICT_CLANG_EXECUTABLE clang-22 REQUIRED)
add_custom_command(
  OUTPUT ${builtin_bitcode}
  COMMAND ${CLSTRICT_CLANG_EXECUTABLE} -x cl -cl-std=CL2.0 -cl-no-stdinc -target spir64 -O0 -w -c
          -emit-llvm -fdiscard-value-names -Xclang -disable-llvm-passes --include=opencl-c-base.h
          ${builtin_includes} /dev/null -o ${builtin_bitcode}
  DEPENDS ${builtin_sources}
  VERBATIM DEPENDS_EXPLICIT_ONLY)
set_source_files_properties(compiler/instrumenter/builtin_bitcode.cpp PROPERTIES
  COMPILE_DEFINITIONS CLSTRICT_BUILTIN_BITCODE_PATH="${builtin_bitcode}"
  OBJECT_DEPENDS ${builtin_bitcode} SKIP_UNITY_BUILD_INCLUSION ON)

foreach(target clstrict_runtime clstrict_instructions clstrict clstrict-instrument)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_include_directories(${target} PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(${target} SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
  target_compile_definitions(${target} PRIVATE CLSTRICT_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${target} PRIVATE clstrict_header Boost::headers)
  # The sanitizers cannot follow fibers, and their libraries cannot be loaded into just any host.
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
endforeach()
target_compile_options(clstrict_runtime PRIVATE -O2)
target_compile_options(clstrict PRIVATE -O1)

# Compiled kernels are linked against the library by its name, which therefore has no version. It is
# never unloaded, since hosts release objects as they exit.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(clstrict PRIVATE clstrict_runtime clstrict_instructions Boost::context
  Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(clstrict PRIVATE -fno-sanitize=all
  LINKER:--version-script=${exports},-Bsymbolic,-z,nodelete,--no-undefined)
set_target_properties(clstrict PROPERTIES LINK_DEPENDS ${exports})

# A directory for OCL_ICD_VENDORS.
file(GENERATE OUTPUT $<TARGET_FILE_DIR:clstrict>/clstrict.icd/clstrict.icd
  CONTENT "$<TARGET_FILE:clstrict>\n")
