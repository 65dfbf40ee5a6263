gemmcheck_module(session
  SOURCES failure_budget.cpp plan_source.cpp progress.cpp recorder.cpp runner.cpp session.cpp
          shape_variants.cpp termination.cpp tunings.cpp strict/pass.cpp strict/pass_report.cpp strict/profiles.cpp
          strict/requests.cpp fuzzing/trial_triage.cpp fuzzing/findings.cpp fuzzing/source.cpp strict_check.cpp
  PUBLIC gemmcheck_fuzz gemmcheck_report gemmcheck_search gemmcheck_triage
  PRIVATE xxhash)
# GCC 16 takes std::generator's allocation of a member coroutine's frame for a mismatch.
target_compile_options(gemmcheck_session PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-mismatched-new-delete>)
