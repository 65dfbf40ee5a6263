gemmcheck_test(worker_tests SOURCES crash_test.cpp fallback_test.cpp memory_test.cpp
  protocol_test.cpp timeout_test.cpp worker_test.cpp
  LIBRARIES gemmcheck_worker gemmcheck_test_properties
  NEEDS gemmcheck faulty_plugin)
