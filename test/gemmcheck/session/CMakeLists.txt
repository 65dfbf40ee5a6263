add_library(fuzz_target MODULE fuzz_target.cpp)
target_link_libraries(fuzz_target PRIVATE gemmcheck_plugin)
target_compile_options(fuzz_target PRIVATE -O1)

gemmcheck_test(session_tests SOURCES termination_test.cpp fuzzing_test.cpp journal_test.cpp
  progress_test.cpp strict_gaps_test.cpp strict_search_test.cpp strict_test.cpp
  LIBRARIES gemmcheck_session
  NEEDS gemmcheck test-short fuzz_target faulty_plugin)
