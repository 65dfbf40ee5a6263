gemmcheck_module(filters SOURCES examples.cpp PUBLIC gemmcheck_case)
