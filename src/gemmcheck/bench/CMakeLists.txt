gemmcheck_module(bench
  SOURCES benchmark.cpp candidates.cpp hill_climbing.cpp comparison.cpp peak.cpp table.cpp tuning.cpp
  PUBLIC gemmcheck_session)
embed_text(gemmcheck_bench peak.cl FILES peak.cl)
embed_text(gemmcheck_bench bandwidth.cl FILES bandwidth.cl)
