# Every build compiles the target, so that it stays current. fuzz.sh links and runs it.
add_library(fuzz_parsers OBJECT fuzz_parsers.cpp)
target_link_libraries(fuzz_parsers PRIVATE gemmcheck_import gemmcheck_triage)
