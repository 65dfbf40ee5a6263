add_executable(random-faults random_faults.cpp)
target_link_libraries(random-faults PRIVATE gemmcheck_case)
target_compile_options(random-faults PRIVATE -O2)

gemmcheck_test(plan_tests
  SOURCES conditions_test.cpp data_coverage_test.cpp fault_coverage_test.cpp grid_test.cpp
          tier_test.cpp
  LIBRARIES gemmcheck_check gemmcheck_impl gemmcheck_import gemmcheck_results
            gemmcheck_test_properties
  NEEDS gemmcheck random-faults)
