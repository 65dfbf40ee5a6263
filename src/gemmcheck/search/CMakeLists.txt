gemmcheck_module(search
  SOURCES case_sample.cpp cost_predictor.cpp coverage_map.cpp mutator.cpp search.cpp targets.cpp
  PUBLIC gemmcheck_plan)
# GCC 16 takes std::generator's allocation of a member coroutine's frame for a mismatch.
target_compile_options(gemmcheck_search PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-mismatched-new-delete>)
