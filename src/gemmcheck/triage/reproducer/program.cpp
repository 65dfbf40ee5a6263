#include "triage/reproducer/program.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "case/io/text.hpp"
#include "device/checker.hpp"
#include "device/fixture.hpp"
#include "results/command.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"
#include "triage/reproducer/memory.hpp"
#include "triage/reproducer/numbers.hpp"
#include "worker/worker.hpp"

namespace gemmcheck::reproducer {
namespace {

// A format string for the complete program.
constexpr std::string_view kProgramTemplate =
#include "reproducer/program.c.in.inc"
    ;

// A format string for the code around the call, if the implementation uses an OpenCL device.
constexpr std::string_view kDeviceCallTemplate =
#include "reproducer/device_call.c.in.inc"
    ;

constexpr std::string_view kDeviceHelpers =
#include "reproducer/device_helpers.c.in.inc"
    ;

// A list takes 2 to 25 bytes per number. This allows m = n = k = 2048.
constexpr Index kMaxListedElements = Index{1} << 24;
// The program's timeout for a call that hung, unless --timeout is set.
constexpr double kAlarmSeconds = 60;

// Text that is safe after `//`: it has no newline, and no final backslash to continue the comment.
std::string escape_c_comment(std::string text) {
  std::ranges::replace_if(text, [](unsigned char character) { return character < ' '; }, '?');
  return text.ends_with('\\') || text.ends_with("?\?/") ? text + '.' : text;
}

// Fills in the placeholders of kProgramTemplate.
class ProgramWriter {
 public:
  ProgramWriter(WorkloadChecker& checker, const Case& test_case)
      : checker_(checker),
        test_case_(test_case),
        workload_(make_workload(test_case, &checker.get_target().capabilities)),
        call_(workload_.logical_call),
        has_device_(checker.get_fixture().get_backend().get_device().id != nullptr) {
    checker.adapt_workload(workload_);
    checker.get_fixture().get_backend().select_queue(QueueMode::in_order);
  }

  std::string generate_program(const std::string& file, double timeout_seconds) {
    const CSource source = checker_.get_implementation().generate_c_call(
        {call_,
         {},
         {},
         test_case_.path,
         checker_.get_fixture().get_backend().get_queue(QueueRole::compute)(),
         {},
         test_case_.scenario != CallScenario::no_event});
    const LoadedTarget& target = checker_.get_target();
    set_placeholder("title", escape_c_comment(target.implementation +
                                              (has_device_ ? " on " + target.device : "")));
    set_placeholder("line", format_case_line(test_case_));
    set_placeholder("command", escape_c_comment(make_shell_command(file, source)));
    set_placeholder(
        "declarations",
        (has_device_ ? "#define CL_TARGET_OPENCL_VERSION 120\n#include <CL/cl.h>\n" : "") +
            source.declarations);
    set_placeholder("helpers", has_device_ ? kDeviceHelpers : "");
    set_placeholder("m", call_.m);
    set_placeholder("n", call_.n);
    set_placeholder("products", call_.get_product_count());
    const MemorySource memory = generate_memory_source(checker_, workload_, lists_);
    set_placeholder("allocations", memory.allocations);
    set_placeholder("poison_regions", memory.poison_regions);
    std::string initialization = memory.planes;
    for (const OperandRole role : call_.get_roles()) {
      initialization += lists_.add_operand(workload_, role);
    }
    set_placeholder("fill", initialization);
    set_placeholder("call",
                    (timeout_seconds > 0
                         ? fmt::format("  alarm({:.0f});  // terminates a hang\n", timeout_seconds)
                         : "") +
                        generate_call(source, memory));
    set_verification_placeholders();
    set_placeholder("lists", lists_.get_declarators());
    set_placeholder("data", lists_.get_definitions());
    return fmt::vformat(kProgramTemplate, placeholders_);
  }

 private:
  template <typename Part>
  void set_placeholder(const char* name, const Part& part) {
    placeholders_.push_back(fmt::arg(name, part));
  }

  // The shell command that compiles and runs the program.
  std::string make_shell_command(const std::string& file, const CSource& source) const {
    std::string text = "cc " + quote_for_shell(std::filesystem::path(file).filename().string());
    for (const std::string& library : source.libraries) {
      const std::filesystem::path path = std::filesystem::absolute(library).lexically_normal();
      text += fmt::format(" {} -Wl,-rpath,{}", quote_for_shell(path.string()),
                          quote_for_shell(path.parent_path().string()));
    }
    const TargetConfig& setup = checker_.get_setup();
    const std::string& simulator = checker_.get_target().simulator;
    const std::string& strict = checker_.get_device().strict_name;
    const std::string schedule =
        workload_.options.schedule == 0
            ? ""
            : fmt::format("CLSTRICT_SCHEDULE={} ", workload_.options.schedule);
    // Oclgrind prints its diagnostics without changing the exit status.
    return fmt::format(
        "{}{} -lm && {}{}{}", text, has_device_ ? " -lOpenCL" : "",
        setup.repeat_count > 1 ? fmt::format("seq {} | xargs -n 1 env ", setup.repeat_count) : "",
        format_environment(setup),
        simulator.starts_with("oclgrind")
            ? simulator + " ./a.out 2>a.out.log && ! grep -B1 -A9 Kernel: a.out.log"
        : strict.empty()
            ? "./a.out"
            : fmt::format("{}gemmcheck exec --device {} -- ./a.out", schedule, strict));
  }

  // The statements that make the call and wait for its result.
  std::string generate_call(const CSource& source, const MemorySource& memory) const {
    std::string text = memory.protections;
    for (const OperandRole role : call_.get_roles()) {
      const ElementFormat format = call_.type.get_format(role);
      text +=
          has_device_
              ? fmt::format("  cl_mem {} = buffers[{}];\n", to_string(role), call_.buffers[role])
              : fmt::format("  {}{}* {} = (void*)memory[{}].data;\n", get_c_type(format).name,
                            is_complex(format) ? " complex" : "", to_string(role),
                            call_.buffers[role]);
    }
    if (call_.experts > 0) {
      const std::vector<ScratchSpec>& scratch =
          checker_.get_target().capabilities.interface.scratch;
      const auto index =
          std::ssize(workload_.buffers) +
          (std::ranges::find_if(scratch, &ScratchSpec::is_expert_ids) - scratch.begin());
      text += has_device_
                  ? fmt::format("  cl_mem expert_ids = buffers[{}];\n", index)
                  : fmt::format("  const int* expert_ids = (void*)memory[{}].data;\n", index);
      text += "  (void)expert_ids;  // a kernel takes it from `scratch`\n";
    }
    if (!has_device_) {
      return text + source.statements + "  snapshot_regions(1);\n";
    }
    if (memory.is_mapped.size() > workload_.buffers.size()) {
      text += fmt::format("  const cl_mem* scratch = &buffers[{}];\n", workload_.buffers.size());
    }
    return fmt::format(
        kDeviceCallTemplate, fmt::arg("device", format_c_string(checker_.get_device().name)),
        fmt::arg("properties", test_case_.queue == QueueMode::in_order
                                   ? "0"
                                   : "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE"),
        fmt::arg("count", memory.is_mapped.size()), fmt::arg("buffers", memory.buffers),
        fmt::arg("call", text + source.statements),
        fmt::arg("end_call",
                 test_case_.scenario == CallScenario::no_event ? "clFinish" : "clFlush"),
        fmt::arg("mapped", join_strings(memory.is_mapped, ", ")));
  }

  // Sets the placeholders of the code that compares C with the expected result.
  void set_verification_placeholders() {
    const OperandGeometry layout = get_geometry(call_, OperandRole::c);
    const bool is_complex_type = is_complex(layout.format);
    const ReferenceResult allowed =
        compute_reference_result(workload_, checker_.get_target().capabilities.get_arithmetic(
                                                call_.type, checker_.get_setup().tolerance));
    const bool has_bounds = lists_.add_result(call_, allowed);
    const std::string sum =
        fmt::format("alpha op(A) op(B) + beta C{}", call_.bias == BiasMode::none ? "" : " + bias");
    set_placeholder("formula",
                    fmt::format("{}{}",
                                call_.activation == ActivationFunction::none
                                    ? sum
                                    : fmt::format("{}({})", to_string(call_.activation), sum),
                                call_.beta.is_zero() ? ", without reading C" : ""));
    const auto to_c_value_count = [&](Index element_count) {
      return count_c_values(layout.format, element_count);
    };
    set_placeholder(
        "offset", fmt::format("start + i * {} + j * {}",
                              to_c_value_count(layout.lines_are_columns ? 1 : layout.operand.ld),
                              to_c_value_count(layout.lines_are_columns ? layout.operand.ld : 1)));
    set_placeholder("unit", get_c_type(layout.format).name);
    set_placeholder("output", call_.buffers[OperandRole::c]);
    set_placeholder("element_bytes", to_byte_count(layout.format, 1));
    set_placeholder("next_part", is_complex_type ? "read_number(&expected_values)" : "0");
    set_placeholder("next_bound", has_bounds ? "read_number(&expected_values)" : "0");
    set_placeholder("actual",
                    is_complex_type ? "CMPLX(stored[0], stored[1])"
                    : layout.format == ElementFormat::bf16
                        ? "(union { uint32_t bits; float value; }){(uint32_t)*stored << 16}.value"
                        : "(double)*stored");
    set_placeholder("error", !is_complex_type ? "fabs(creal(actual) - re)"
                             : workload_.exact
                                 ? "fmax(fabs(creal(actual) - re), fabs(cimag(actual) - im))"
                                 : "fabs(creal(actual) - re) + fabs(cimag(actual) - im)");
    set_placeholder("same_special",
                    is_complex_type ? "!is_finite"
                                    : "creal(actual) == re || (isnan(creal(actual)) && isnan(re))");
    set_placeholder("conversion", is_complex_type ? "%.17g%+.17gi" : "%.17g");
    set_placeholder("printed",
                    is_complex_type ? "creal(actual), cimag(actual), re, im" : "creal(actual), re");
  }

  WorkloadChecker& checker_;
  Case test_case_;
  GemmWorkload workload_;
  const WorkloadCall& call_;
  bool has_device_;
  fmt::dynamic_format_arg_store<fmt::format_context> placeholders_;
  NumberLists lists_;
};

// Requests the source of a reproducer from a worker, since only a worker may open the device.
struct ProgramRequest {
  using ResponseType = std::string;
  std::string file;
  double timeout_seconds = 0;  // 0 for no timeout
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProgramRequest, file, timeout_seconds)

JobResult<std::string> handle_program_request(WorkloadChecker& checker, const Case& test_case,
                                              const ProgramRequest& request) {
  return {.value = ProgramWriter(checker, test_case)
                       .generate_program(request.file, request.timeout_seconds)};
}

}  // namespace

std::string make_program(const TargetConfig& setup, const Case& test_case, const std::string& file,
                         bool has_hung) {
  if (test_case.scenario != CallScenario::plain && test_case.scenario != CallScenario::no_event) {
    throw InputError(
        fmt::format("--scenario {} is unsupported; a reproducer requires plain or no-event",
                    to_string(test_case.scenario)));
  }
  for (const OperandRole role : kMatrices) {
    if (get_geometry(test_case, role).get_element_count() > kMaxListedElements) {
      throw InputError(
          fmt::format("{} has {} elements; the maximum for a reproducer is {}", get_symbol(role),
                      get_geometry(test_case, role).get_element_count(), kMaxListedElements));
    }
  }
  // --timeout applies to the GEMM call, and not to generating the program.
  TargetConfig setup_without_timeout = setup;
  setup_without_timeout.timeout.reset();
  Worker worker(setup_without_timeout,
                make_request_handler<ProgramRequest>(handle_program_request));
  const double timeout_seconds = has_hung ? std::ceil(setup.timeout.value_or(kAlarmSeconds)) : 0;
  const auto [verdict, text] =
      worker.run_request({.test_case = test_case}, ProgramRequest{file, timeout_seconds});
  if (verdict.outcome != TestOutcome::pass) {
    throw InputError(verdict.summary);
  }
  return text;
}

}  // namespace gemmcheck::reproducer
