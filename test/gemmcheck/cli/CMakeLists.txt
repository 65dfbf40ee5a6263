gemmcheck_test(cli_tests SOURCES commands_test.cpp exec_test.cpp manual_test.cpp outputs_test.cpp
  NEEDS example-multiply gemmcheck test-short test-medium test-full faulty_plugin)
