#include <algorithm>
#include <array>

#include "case/tunings.hpp"
#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/variant_fallback.hpp"
#include "session/tunings.hpp"
#include "support/errors.hpp"
#include "support/interrupt.hpp"

namespace gemmcheck {
namespace {

// FULL is parallelized by shards instead. --fail-fast requires a deterministic first failure, and
// --budget requires the cases in priority order.
bool allows_partitions(const ParsedArguments& arguments, const CaseSelection& selection) {
  const std::array conflicting_flags{"jobs", "in-process", "fail-fast", "budget"};
  return selection.is_tier_selection() && selection.tier != Tier::full && !selection.is_smoke &&
         std::ranges::none_of(conflicting_flags,
                              [&](const char* name) { return arguments.has_option(name); });
}

int execute_run_command(const ParsedArguments& arguments) {
  SessionOptions options = read_session_options(arguments);
  const PlanOptions plan = read_plan_options(arguments);
  if (handle_dry_run(arguments)) {
    return kExitPassed;
  }
  catch_interrupts();
  options.runner.allows_partitions = allows_partitions(arguments, plan.selection);
  if (has_value_lists(options.runner.workers.front().implementation.overrides)) {
    return run_each_tuning(options, plan);
  }
  return run_with_variant_fallback(std::move(options), [&](Session& session) {
    PlanSource source(plan, session.get_runner());
    return session.run_job_source(source);
  });
}

}  // namespace

Subcommand make_run_command() {
  const OptionGroup scheduling{
      "Scheduling",
      {{"budget", "TIME",
        "run cases in priority order, and stop after TIME of checking, such as 30s or 5m"},
       {"jobs", "N",
        "worker processes for each device (default 1, or up to 4 for SHORT and MEDIUM on a CPU)"},
       make_dry_run_option()}};
  OptionGroup records = make_record_options();
  records.options.push_back({"resume", "", "run only the cases missing from the journal"});
  return {"run",
          "run a tier, a grid or a file of cases",
          "  gemmcheck run --tier medium\n"
          "  gemmcheck run --type s,z --transa n,c --m 1..33,64 --n pow2 --k 7 --max-size 256\n"
          "  gemmcheck run --impl cblas:libblas.so.3 --cases shapes.csv\n"
          "  gemmcheck run --impl kernel:gemm.ini --override tile=16,32,64\n"
          "  gemmcheck run --tier full --shard 0/4 --journal shard-0.jsonl --resume\n",
          {make_source_options(), make_plan_options(), make_field_options(true),
           make_target_options(RepeatableOption::devices), make_check_options(),
           make_verification_options(), make_failure_options(), records, scheduling},
          execute_run_command};
}

}  // namespace gemmcheck
