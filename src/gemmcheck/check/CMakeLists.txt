gemmcheck_module(check HOT
  SOURCES blocks.cpp buffer.cpp checksum.cpp clamping.cpp compare.cpp diagnose.cpp
          directed_values.cpp npy.cpp patterns.cpp reference.cpp rounding_variants.cpp
          scaling.cpp values.cpp wide.cpp workload.cpp
  PUBLIC gemmcheck_case)
# GCC vectorises the loops over a matrix's elements only at -O3.
target_compile_options(gemmcheck_check PRIVATE $<$<CONFIG:Release>:-O3>)
