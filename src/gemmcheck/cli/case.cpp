#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/outputs.hpp"
#include "cli/variant_fallback.hpp"
#include "plan/grid.hpp"
#include "report/console.hpp"
#include "support/file.hpp"
#include "support/interrupt.hpp"
#include "triage/reproducer/program.hpp"

namespace gemmcheck {
namespace {

// A plan of one case, which may also be saved as .npy files and as a reproducer.
class SingleCaseSource final : public PlanSource {
 public:
  SingleCaseSource(const ParsedArguments& arguments, Session& session)
      : PlanSource({.selection = {.axes = parse_axes(read_field_flags(arguments))},
                    .has_strict_pass = !arguments.has_option("no-strict")},
                   session.get_runner()),
        npy_directory_(arguments.get_value("save")),
        setup_(session.get_first_worker().get_setup()),
        reproducer_(arguments.get_value("reproducer")),
        program_(make_program(get_plan().cases.front().test_case, false)) {}

  RunMetadata get_metadata() const override {
    RunMetadata metadata = PlanSource::get_metadata();
    metadata.heading =
        get_strict_notice() + describe_case(get_plan().cases.front().test_case) + "\n";
    return metadata;
  }

  std::optional<WorkerJob> get_next_job(const ProgressReporter& progress,
                                        std::size_t worker_index) override {
    std::optional<WorkerJob> job = PlanSource::get_next_job(progress, worker_index);
    if (!job || is_strict_worker(worker_index)) {
      return job;
    }
    write_program();  // before the call, which may terminate this process
    if (!npy_directory_.empty()) {
      remove_saved_case(npy_directory_);
      job->npy_directory = npy_directory_;
    }
    return job;
  }

  bool process_result(CaseResult& result) override {
    const bool is_recorded = PlanSource::process_result(result);
    if (is_strict_worker(result.worker_index)) {
      return is_recorded;
    }
    const Verdict& verdict = result.verdict;
    const bool has_hung = verdict.outcome == TestOutcome::hang;
    if (has_hung || verdict.comparison_mode == ComparisonMode::needs_sparse) {
      program_ = make_program(verdict.get_verified_case(result.test_case), has_hung);
      write_program();
    }
    if (!npy_directory_.empty()) {
      write_saved_case_digests(npy_directory_);
    }
    outcome_ = verdict.outcome;
    return true;
  }

  SourceReport make_report(const ResultSummary& summary, StopReason /*stop*/) const override {
    SourceReport report = make_strict_report(summary);
    if (!reproducer_.empty()) {
      report.summary += fmt::format("wrote {}{}\n", reproducer_,
                                    is_failure(outcome_) ? "; its first comment says how to run it"
                                                         : ", though this case does not fail");
    }
    return report;
  }

 private:
  std::string make_program(const Case& test_case, bool has_hung) const {
    const auto generate_program = [&] {
      return reproducer::make_program(setup_, test_case, reproducer_, has_hung);
    };
    return reproducer_.empty() ? "" : add_error_context(generate_program, "--reproducer");
  }

  void write_program() const {
    if (!reproducer_.empty()) {
      write_file(reproducer_, program_);
    }
  }

  std::string npy_directory_;
  TargetConfig setup_;
  std::string reproducer_;
  std::string program_;  // generated before the run, so that an unsupported case is rejected early
  TestOutcome outcome_ = TestOutcome::skip;
};

int execute_case_command(const ParsedArguments& arguments) {
  parse_field_values(read_field_flags(arguments));  // rejects lists
  SessionOptions options = read_session_options(arguments);
  options.explains_passes = true;
  catch_interrupts();
  return run_with_variant_fallback(std::move(options), [&](Session& session) {
    SingleCaseSource source(arguments, session);
    return session.run_job_source(source);
  });
}

}  // namespace

Subcommand make_case_command() {
  const OptionGroup saving{
      "Saving",
      {{"save", "DIRECTORY", "write the operands and results to DIRECTORY as .npy files"},
       {"reproducer", "FILE.c",
        "write a C program that makes this call and checks it, without gemmcheck"}}};
  OptionGroup checking = make_check_options();
  checking.options.push_back(make_no_strict_option());
  return {"case",
          "run one case, unfiltered, and explain its result",
          "  gemmcheck case --m 63 --n 64 --k 65\n"
          "  gemmcheck case --type c --layout row --transb c --m 63 --n 64 --k 65 --ldb +3\n"
          "  gemmcheck case --m 8 --n 8 --k 8 --data real --reference clblast --save operands\n"
          "  gemmcheck case --impl clblast --m 1 --n 1 --k 1 --alpha 0 --reproducer bug.c\n",
          {make_field_options(false), make_target_options(), checking, make_verification_options(),
           make_failure_options(), saving},
          execute_case_command};
}

}  // namespace gemmcheck
