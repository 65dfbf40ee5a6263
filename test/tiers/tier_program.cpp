#include "tier_program.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <unordered_map>
#include <utility>

#include "check/strict_skip.hpp"
#include "cli/options.hpp"
#include "cli/outputs.hpp"
#include "report/console.hpp"
#include "report/failure_text.hpp"
#include "support/errors.hpp"
#include "support/interrupt.hpp"

namespace gemmcheck {
namespace {

// GoogleTest filters, shards and orders the tests, so each test submits one job to the session.
class GoogleTestSource final : public PlanSource {
 public:
  using PlanSource::PlanSource;

  // Returns nullopt if the session has stopped.
  std::optional<CaseResult> run_case(Session& session, const PlannedCase& planned) {
    job_ = WorkerJob{.test_case = planned.test_case};
    session.run_jobs(*this);
    return std::exchange(result_, std::nullopt);
  }

  // Returns the first new failure. The cases of the search are not known in advance, so the entire
  // strict pass is one test.
  std::optional<CaseResult> run_strict_pass(Session& session) {
    is_strict_pass_enabled_ = true;
    session.run_jobs(*this);
    is_strict_pass_enabled_ = false;
    return std::exchange(result_, std::nullopt);
  }

  std::optional<WorkerJob> get_next_job(const ProgressReporter& progress,
                                        std::size_t worker_index) override {
    if (!is_strict_pass_enabled_) {
      return std::exchange(job_, std::nullopt);
    }
    return is_strict_worker(worker_index) ? PlanSource::get_next_job(progress, worker_index)
                                          : std::nullopt;
  }
  bool process_result(CaseResult& result) override {
    const bool is_recorded = !is_strict_pass_enabled_ || PlanSource::process_result(result);
    if (!is_strict_pass_enabled_ || (is_recorded && !result_ && result.is_new_failure())) {
      result_ = result;
    }
    return is_recorded;
  }

  // GoogleTest's sharding may assign this process none of the tests that match the filter.
  bool is_empty_shard() const override {
    const char* const shards = std::getenv("GTEST_TOTAL_SHARDS");
    const testing::UnitTest& tests = *testing::UnitTest::GetInstance();
    return shards != nullptr && std::string_view(shards) != "1" && tests.total_test_count() > 0 &&
           tests.test_to_run_count() == 0;
  }

 private:
  std::optional<WorkerJob> job_;
  bool is_strict_pass_enabled_ = false;
  std::optional<CaseResult> result_;
};

class CaseTest : public testing::Test {
 public:
  CaseTest(Session& session, GoogleTestSource& source, const PlannedCase& planned)
      : session_(session), source_(source), planned_(planned) {}

  void TestBody() override {
    const std::optional<CaseResult> result = source_.run_case(session_, planned_);
    if (!result) {
      GTEST_SKIP() << "the run was stopped";
    }
    const Verdict& verdict = result->verdict;
    if (result->is_new_failure() || get_strict_skip_cause(verdict)) {
      FAIL() << verdict.summary << "\n  " << session_.make_command(*result) << "\n"
             << describe_verdict(verdict).to_plain_text();
    }
    if (verdict.outcome != TestOutcome::pass) {
      GTEST_SKIP() << (verdict.has_failed() ? "known failure: " + result->known_reason
                                            : verdict.summary);
    }
  }

 private:
  Session& session_;
  GoogleTestSource& source_;
  const PlannedCase& planned_;
};

class StrictPassTest : public testing::Test {
 public:
  StrictPassTest(Session& session, GoogleTestSource& source) : session_(session), source_(source) {}

  void TestBody() override {
    if (const std::optional<CaseResult> failure = source_.run_strict_pass(session_)) {
      FAIL() << failure->verdict.summary << "\n  " << session_.make_command(*failure) << "\n"
             << describe_verdict(failure->verdict).to_plain_text();
    }
    const StrictGaps gaps = source_.get_strict_pass()->make_report(false).strict_gaps;
    EXPECT_TRUE(gaps.empty()) << describe_strict_gaps(gaps).to_plain_text();
  }

 private:
  Session& session_;
  GoogleTestSource& source_;
};

void register_tests(Session& session, GoogleTestSource& source) {
  if (source.get_strict_pass() != nullptr) {
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): GoogleTest owns the factory
    testing::RegisterTest("strict", "search", nullptr, nullptr, "", 0,
                          [&]() -> testing::Test* { return new StrictPassTest(session, source); });
  }
  // A test's name is independent of the seed, unless its case is planned with several seeds.
  const std::vector<PlannedCase>& cases = source.get_plan().cases;
  std::unordered_map<std::string, int> counts;
  for (const PlannedCase& planned : cases) {
    ++counts[format_test_name(planned.test_case)];
  }
  for (const PlannedCase& planned : cases) {
    std::string name = format_test_name(planned.test_case);
    name += counts[name] > 1 ? fmt::format("_seed{}", planned.test_case.seed) : "";
    std::string suite = planned.is_generated       ? fmt::format("rescued_{}", planned.reason)
                        : planned.reason == "lean" ? "lean"
                                                   : "grid";
    std::ranges::replace(suite, '-', '_');
    // GoogleTest takes ownership of the factory.
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks)
    testing::RegisterTest(
        suite.c_str(), name.c_str(), nullptr, nullptr, "", 0,
        [&]() -> testing::Test* { return new CaseTest(session, source, planned); });
  }
}

// gemmcheck is in the same directory as the tier programs, whether invoked by path or through PATH.
std::string get_gemmcheck_path(const char* program) {
  return std::filesystem::path(program).replace_filename("gemmcheck");
}

int run_tests(Tier tier, const ParsedArguments& arguments) {
  SessionOptions options = read_session_options(arguments);
  PlanOptions plan = read_plan_options(arguments, tier);
  const bool is_list_only = GTEST_FLAG_GET(list_tests);
  options.runner.workers.front().is_device_optional = is_list_only;

  catch_interrupts();
  Session session(std::move(options));
  GoogleTestSource source(std::move(plan), session.get_runner());
  register_tests(session, source);
  if (is_list_only) {
    return RUN_ALL_TESTS();
  }
  // The session prints the failures, grouped and shrunk. An exception is not a verdict on a case,
  // so it must terminate the program.
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  delete listeners.Release(listeners.default_result_printer());
  GTEST_FLAG_SET(catch_exceptions, false);
  session.begin_run(source);
  const int gtest_status = RUN_ALL_TESTS();
  const int status = session.end_run(source);
  return status == kExitPassed ? gtest_status : status;
}

int parse_and_run(Tier tier, int argc, char** argv) {
  const std::vector groups{make_plan_options(),         make_field_options(true),
                           make_target_options(),       make_check_options(),
                           make_verification_options(), make_failure_options(),
                           make_record_options()};
  const bool is_help_requested = std::any_of(
      argv, argv + argc, [](std::string_view word) { return word == "--help" || word == "-h"; });
  testing::InitGoogleTest(&argc, argv);  // removes GoogleTest's flags and prints their help
  if (is_help_requested) {
    fmt::print("\ngemmcheck's options, as in `gemmcheck run` with this tier:\n{}",
               describe_options(groups));
    return 0;
  }
  const ParsedArguments arguments(get_gemmcheck_path(argv[0]), {argv + 1, argv + argc}, groups);
  return run_with_outputs(arguments, [&] { return run_tests(tier, arguments); });
}

}  // namespace

int run_tier_program(Tier tier, int argc, char** argv) {
  return run_with_error_handling([&] { return parse_and_run(tier, argc, argv); });
}

}  // namespace gemmcheck
