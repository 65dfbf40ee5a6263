gemmcheck_module(infer
  SOURCES candidate_description.cpp heuristics.cpp kernel_body.cpp search.cpp signature.cpp
  PUBLIC gemmcheck_session
  PRIVATE gemmcheck_device nlohmann_json::nlohmann_json)
