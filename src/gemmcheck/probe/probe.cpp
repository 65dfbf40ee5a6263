#include "probe/probe.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "case/comparison_mode.hpp"
#include "case/constraint_solver.hpp"
#include "case/geometry.hpp"
#include "case/io/text.hpp"
#include "case/support_checks.hpp"
#include "device/checker.hpp"
#include "device/strict.hpp"
#include "formats/blocks/registry.hpp"
#include "probe/experiments.hpp"

namespace gemmcheck::probe {
namespace {

// Requests the experiments for the type and the sizes of the job's case.
struct ProbeRequest {
  using ResponseType = ArithmeticProperties;
};

void to_json(nlohmann::json& to, const ProbeRequest& /*request*/) {
  to = nlohmann::json::object();
}

void from_json(const nlohmann::json& /*from*/, ProbeRequest& /*request*/) {}

// Thrown to abort the experiments when a call fails.
struct CallFailure {
  Verdict verdict;
};

std::optional<DenseMatrix> run_gemm(WorkloadChecker& checker, const Case& base,
                                    const GemmValues& values) {
  Case test_case = set_field(base, FieldId::m, values.a.rows);
  std::tie(test_case.alpha, test_case.beta) = std::tie(values.alpha, values.beta);
  if (check_support(test_case, checker.get_target().capabilities)) {
    return std::nullopt;
  }
  GemmWorkload workload = make_workload(test_case, values);
  store_unread_operands(workload);
  if (const Verdict verdict = checker.call_and_wait(workload); verdict.has_failed()) {
    throw CallFailure{verdict};
  }
  return checker.download_result(workload);
}

// Uses three terms of +1 or -1, which are exact in any arithmetic.
bool verify_basic_product(const Case& test_case, const GemmFunction& multiply) {
  const auto get_negative_unit = [&](OperandRole role) {
    return is_generated_as_bytes(test_case.type.get_format(role)) ? 1 : -1;
  };
  GemmValues values = make_zero_operands(test_case);
  for (const Index k_index : {Index{0}, test_case.k / 2, test_case.k - 1}) {
    for (Index row = 0; row < test_case.m; ++row) {
      values.a.re[values.a.get_index(0, row, k_index)] =
          row % 3 == k_index % 3 ? get_negative_unit(OperandRole::a) : 1;
    }
    for (Index column = 0; column < test_case.n; ++column) {
      values.b.re[values.b.get_index(0, k_index, column)] =
          column % 5 == k_index % 5 ? get_negative_unit(OperandRole::b) : 1;
    }
  }
  const DenseMatrix result = multiply(values).value();
  const DenseMatrix expected = gemmcheck::compute_reference(values);
  // A shared scale factor may round even these values, but by less than 0.5.
  return std::ranges::equal(result.re, expected.re, [](double first, double second) {
    return std::abs(first - second) < 0.5;
  });
}

Case make_probe_case(const Capabilities& capabilities, GemmType type, Shape shape,
                     const FieldValues& base_settings) {
  FieldValues settings = apply_overlay(get_default_fields(capabilities), base_settings);
  settings[get_field_index(FieldId::type)] = type;
  settings[get_field_index(FieldId::m)] =
      round_up(shape.m, capabilities.interface.get_size_multiples().m);
  settings[get_field_index(FieldId::n)] =
      round_up(shape.n, capabilities.interface.get_size_multiples().n);
  settings[get_field_index(FieldId::k)] =
      round_up(shape.k, capabilities.interface.get_size_multiples().k);
  settings[get_field_index(FieldId::alpha)] = Scalar{1, 0};
  settings[get_field_index(FieldId::beta)] = capabilities.interface.fixed_beta.value_or(Scalar{});
  Case test_case = resolve_case(settings);
  RandomGenerator random(0);
  satisfy_constraints(test_case, capabilities, random);
  return test_case;
}

std::optional<std::string> check_probe_support(const Case& test_case,
                                               const Capabilities& capabilities) {
  if (const auto error = validate_case(test_case)) {
    return error->message;
  }
  if (test_case.k < kMinK || test_case.is_empty() || test_case.get_product_count() > 1 ||
      test_case.alpha != Scalar{1, 0}) {
    return fmt::format(
        "the experiments need a single non-empty product with k >= {} and alpha = 1; got m={}, "
        "n={}, k={} and a batch of {}",
        kMinK, test_case.m, test_case.n, test_case.k, test_case.get_product_count());
  }
  if (test_case.experts > 1) {
    return fmt::format("experts is {}; the experiments need at most 1", test_case.experts);
  }
  for (const ElementFormat format : {test_case.type.a_format, test_case.type.b_format}) {
    if (has_blocks(format) && !get_encoder(format).can_represent_ones()) {
      return fmt::format("the experiments need blocks of ones, which format {} cannot represent",
                         to_string(format));
    }
  }
  return get_skip_reason(test_case, capabilities);
}

JobResult<ArithmeticProperties> handle_probe_request(WorkloadChecker& checker,
                                                     const Case& test_case,
                                                     const ProbeRequest& /*request*/) {
  ArithmeticProperties properties;
  const Verdict verdict = checker.run_with_error_capture([&]() -> Verdict {
    try {
      const GemmFunction multiply = std::bind_front(run_gemm, std::ref(checker), test_case);
      if (!verify_basic_product(test_case, multiply)) {
        return {.outcome = TestOutcome::wrong,
                .summary =
                    "wrong result for a product of +1 and -1 values, so the arithmetic cannot be "
                    "measured; use `gemmcheck run` for details"};
      }
      properties = measure_arithmetic(test_case, multiply);
      return {};
    } catch (const CallFailure& failure) {
      return failure.verdict;
    }
  });
  return {checker.get_target().is_strict ? apply_strict_reports(verdict) : verdict, properties};
}

Worker make_worker_with_keys(const DescriptionKeys& keys, TargetConfig setup) {
  setup.repeat_count = 1;
  std::ranges::copy(keys, std::back_inserter(setup.implementation.declarations));
  return Worker(setup);
}

// The selection's cases of the probed type, preceded by the probed shapes, which a tier may lack.
std::vector<Case> select_verification_cases(CaseSelection selection, std::span<const Case> probed,
                                            const Capabilities& capabilities) {
  std::vector<Case> cases;
  for (Case test_case : probed) {
    for (const DataKind data : {DataKind::real, DataKind::wide, DataKind::round_a,
                                DataKind::round_b, DataKind::round_c}) {
      test_case.data = data;
      // As in the tiers, DataKind::wide is used only if the arithmetic computes it exactly.
      if (!validate_case(test_case) &&
          (data != DataKind::wide ||
           select_comparison_mode(test_case, capabilities.get_arithmetic(test_case.type)) ==
               ComparisonMode::exact)) {
        cases.push_back(test_case);
      }
    }
  }
  selection.axes[get_field_index(FieldId::type)] =
      GridAxis(get_field(FieldId::type), to_string(probed.front().type));
  std::ranges::transform(make_plan(selection, capabilities).cases, std::back_inserter(cases),
                         &PlannedCase::test_case);
  return cases;
}

// Each iteration stops at the first failure; the next uses the strictest keys that resolve all
// failures so far. If no keys do, the measured keys are kept, since looser keys could mask a bug.
void verify_declaration(InferredDeclaration& declaration, const TargetConfig& setup,
                        const CaseSelection& selection, std::span<const Case> probed) {
  std::vector<Case> failures;
  const auto resolves_failures = [&](const DescriptionKeys& keys) {
    Worker worker = make_worker_with_keys(keys, setup);
    return std::ranges::none_of(
        failures, [&](const Case& test_case) { return worker.run_job({test_case}).has_failed(); });
  };
  for (std::vector<DescriptionKeys> tried{declaration.keys};;) {
    Worker worker = make_worker_with_keys(tried.back(), setup);
    Verdict verdict;
    Index passed_count = 0;
    for (const Case& test_case :
         select_verification_cases(selection, probed, worker.get_target().capabilities)) {
      verdict = worker.run_job({test_case});
      passed_count += verdict.outcome == TestOutcome::pass ? 1 : 0;
      if (verdict.has_failed()) {
        failures.push_back(test_case);
        break;
      }
    }
    if (!verdict.has_failed()) {
      std::tie(declaration.keys, declaration.passed_case_count) =
          std::tie(tried.back(), passed_count);
      return;
    }
    const std::optional<DescriptionKeys> relaxed =
        verdict.outcome == TestOutcome::wrong
            ? relax_declaration(probed.front().type, declaration.keys, resolves_failures)
            : std::nullopt;
    // A key set recurs only if the failure is not reproducible.
    if (!relaxed || std::ranges::contains(tried, *relaxed)) {
      declaration.undeclarable_properties.push_back(
          fmt::format("{}, at {}", verdict.summary, format_case_line(failures.back())));
      return;
    }
    tried.push_back(*relaxed);
  }
}

}  // namespace

std::unique_ptr<Worker> make_probe_worker(TargetConfig setup) {
  // Scales the timeout: approximately the worst-case number of calls for one shape.
  constexpr Index kMaxCallCount = 150;
  setup.repeat_count = kMaxCallCount;
  return std::make_unique<Worker>(setup, make_request_handler<ProbeRequest>(handle_probe_request));
}

TypeProbeResult probe_type(Worker& worker, GemmType type, std::span<const Shape> shapes,
                           const CaseSelection& selection) {
  const Capabilities& capabilities = worker.get_target().capabilities;
  FieldValues base_settings;
  std::ranges::transform(selection.axes, base_settings.begin(), [](const GridAxis& axis) {
    return axis.empty() ? FieldValue() : axis[0];
  });
  TypeProbeResult probed{type};
  std::vector<ArithmeticProperties> results;
  std::vector<Case> cases;
  for (const Shape& shape : shapes) {
    const Case test_case = make_probe_case(capabilities, type, shape, base_settings);
    const auto [verdict, properties] = worker.run_request(
        {.test_case = test_case,
         .skip_reason = check_probe_support(test_case, capabilities).value_or("")},
        ProbeRequest());
    probed.sizes.push_back({{test_case.m, test_case.n, test_case.k}, verdict, properties});
    if (verdict.outcome == TestOutcome::pass) {
      results.push_back(properties);
      cases.push_back(test_case);
    }
  }
  if (!results.empty()) {
    verify_declaration(probed.declaration.emplace(derive_declaration(type, results)),
                       worker.get_setup(), selection, cases);
  }
  return probed;
}

}  // namespace gemmcheck::probe
