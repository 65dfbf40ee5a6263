gemmcheck_module(case HOT
  SOURCES arithmetic.cpp auxiliary_calls.cpp capabilities.cpp comparison_mode.cpp
          constraint_solver.cpp directed_data.cpp exactness.cpp expression.cpp fields.cpp literals.cpp parameters.cpp
          scratch.cpp support_checks.cpp tunings.cpp type.cpp validate.cpp value_ranges.cpp
          strict_profiles.cpp io/case_file.cpp io/text.cpp
  PUBLIC gemmcheck_formats
  PRIVATE Boost::headers xxhash)
# The planner evaluates expressions and support checks for every candidate case.
target_compile_options(gemmcheck_case PRIVATE $<$<CONFIG:Release>:-O3>)
