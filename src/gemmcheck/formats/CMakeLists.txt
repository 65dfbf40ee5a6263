gemmcheck_module(formats HOT
  SOURCES formats.cpp blocks/byte_scales.cpp blocks/definition.cpp blocks/encoder.cpp
          blocks/evaluation.cpp blocks/registry.cpp blocks/value_parser.cpp
  PUBLIC gemmcheck_expression
  PRIVATE xxhash)
# For the header-only half conversions. Nothing here calls OpenCL.
target_include_directories(gemmcheck_formats SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
# GCC vectorises the format conversion loops only at -O3.
target_compile_options(gemmcheck_formats PRIVATE $<$<CONFIG:Release>:-O3>)
