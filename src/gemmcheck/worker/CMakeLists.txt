gemmcheck_module(worker
  SOURCES child.cpp fallback.cpp memory.cpp protocol.cpp serve.cpp timeout.cpp
          worker.cpp
  PUBLIC gemmcheck_device gemmcheck_json gemmcheck_plan)
