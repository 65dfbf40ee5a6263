#include "check/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "case/directed_data.hpp"
#include "case/exactness.hpp"
#include "check/checksum.hpp"
#include "check/diagnose.hpp"
#include "formats/blocks/byte_scales.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

constexpr std::size_t kMaxReportedMismatches = 4;
constexpr std::size_t kMaxDiagnosedMismatches = 16;  // mismatches that each hypothesis is tested on
constexpr Index kMapRows = 12;
constexpr Index kMapColumns = 48;

// Renders Verdict::mismatch_map for the product that contains the first of `mismatch_indices`.
std::vector<std::string> render_mismatch_map(const DenseMatrix& shape,
                                             const std::vector<Index>& mismatch_indices) {
  const Index height = (shape.rows + kMapRows - 1) / kMapRows;
  const Index width = (shape.columns + kMapColumns - 1) / kMapColumns;
  const Index matrix_size = shape.rows * shape.columns;
  std::array<std::array<Index, kMapColumns>, kMapRows> counts{};
  for (const Index element_index : mismatch_indices) {
    if (element_index / matrix_size == mismatch_indices.front() / matrix_size) {
      ++counts[element_index % shape.rows / height]
              [element_index % matrix_size / shape.rows / width];
    }
  }
  std::vector<std::string> map;
  for (Index row = 0; row < shape.rows; row += height) {
    std::string& line = map.emplace_back();
    for (Index column = 0; column < shape.columns; column += width) {
      const Index count = counts[row / height][column / width];
      const Index cell_size =
          std::min(height, shape.rows - row) * std::min(width, shape.columns - column);
      line += count == 0 ? '.' : count == cell_size ? 'X' : 'x';
    }
  }
  return map;
}

double compute_quotient_tolerance(const GemmWorkload& workload) {
  if (!workload.exact || std::ranges::none_of(workload.calls, can_quotient_round)) {
    return 0;
  }
  const double roundings = kQuotientRoundingCount * to_double(std::ssize(workload.calls));
  return std::min(kToleranceInQuanta * workload.exact->quantum,
                  roundings *
                      get_precision(workload.logical_call.type.get_accumulator_format()).epsilon *
                      workload.exact->max_result);
}

// Returns the reference result before the workload's scaling. `bounds` is empty for exact data.
ReferenceResult compute_unscaled_result(const GemmWorkload& workload,
                                        const ArithmeticModel& arithmetic) {
  ReferenceResult reference{
      workload.expected ? *workload.expected : compute_reference(workload.values), {}};
  if (!workload.exact) {
    reference.bounds = compute_error_bounds(
        workload.values, compute_term_count(workload.logical_call, workload.options),
        reference.expected, arithmetic.specialize_for_data(workload.options.data));
  }
  return reference;
}

// If beta / alpha may round (see can_quotient_round()), rounds each value that is within tolerance
// of a multiple of the quantum to that multiple. An incorrect term contributes at least one quantum
// and is still detected. Returns false if the tolerance is 0.
bool snap_to_quantum(const GemmWorkload& workload, DenseMatrix& result) {
  const double tolerance = compute_quotient_tolerance(workload);
  if (tolerance == 0) {
    return false;
  }
  const double quantum = workload.exact->quantum;
  // Adding this constant rounds a value to an integer multiple of the quantum.
  const double shift = 0x1.8p52 * quantum;
  for (std::vector<double>* part : {&result.re, &result.im}) {
    for (double& value : *part) {
      const double nearest = value + shift - shift;
      value = std::abs(value - nearest) <= tolerance ? nearest : value;
    }
  }
  return true;
}

// Whether this data detects a GEMM that omits the product A B. Such a GEMM also rounds, so
// some element must differ by more than twice its bound. `bounds` is empty for exact data.
bool can_detect_missing_product(const GemmWorkload& workload, const DenseMatrix& expected,
                                std::span<const double> bounds) {
  if (!workload.logical_call.reads_inputs() || workload.expected) {
    return true;
  }
  for (Index index = 0; index < expected.size(); ++index) {
    const Complex baseline = compute_without_product(workload.values, index);
    if (is_finite(baseline) && !(compute_l1_distance(expected.at(index), baseline) <=
                                 (bounds.empty() ? 0 : 2 * bounds[index]))) {
      return true;
    }
  }
  return false;
}

class ResultComparison {
 public:
  ResultComparison(const GemmWorkload& workload, const DenseMatrix& actual,
                   ReferenceResult reference)
      : call_(workload.logical_call),
        actual_(actual),
        scaling_(workload.scaling),
        expected_(std::move(reference.expected)),
        bounds_(std::move(reference.bounds)) {
    if (workload.exact && actual == expected_) {
      return;
    }
    for (Index index = 0; index < actual.size(); ++index) {
      if (!verify_element(index)) {
        mismatch_indices_.push_back(index);
      }
    }
  }

  bool has_mismatches() const { return !mismatch_indices_.empty(); }

  Verdict make_verdict(const GemmWorkload& workload, const std::vector<HostBuffer>& after) const {
    if (mismatch_indices_.empty()) {
      return can_detect_missing_product(workload, expected_, bounds_)
                 ? Verdict{.error_ratio = max_error_ratio_}
                 : make_unverifiable_verdict();
    }
    const bool has_nan = std::ranges::any_of(mismatch_indices_, [&](Index index) {
      return !is_finite(actual_.at(index)) && is_finite(expected_.at(index));
    });
    Verdict verdict{.outcome = TestOutcome::wrong,
                    .summary = has_nan ? "NaN or Inf in the result" : "wrong values",
                    .detail = fmt::format("{} of {} elements are wrong", mismatch_indices_.size(),
                                          actual_.size()),
                    .mismatch_map = render_mismatch_map(actual_, mismatch_indices_),
                    .error_ratio = max_error_ratio_,
                    .mismatch_count = std::ssize(mismatch_indices_)};
    if (max_error_ratio_ > 1) {
      verdict.detail += fmt::format(", by up to {:.3g} times the bound", max_error_ratio_);
    }
    if (const std::span ids = workload.values.expert_ids; !ids.empty()) {
      constexpr std::size_t kMaxListedIds = 16;
      verdict.detail +=
          fmt::format("; expert_ids is {}{}",
                      join_strings(ids.first(std::min(ids.size(), kMaxListedIds)), ", "),
                      ids.size() > kMaxListedIds ? ", ..." : "");
    }
    for (std::size_t index = 0; index < std::min(kMaxReportedMismatches, mismatch_indices_.size());
         ++index) {
      verdict.samples.push_back(format_mismatch(mismatch_indices_[index]));
    }
    if (workload.options.data == DataKind::scales) {
      verdict.detail += describe_swept_code({call_, workload.options});
    }
    // Directed data is so regular that unrelated faults give the same result.
    if (is_directed(workload.options.data)) {
      return verdict;
    }
    // Sample evenly, so that a hypothesis must explain mismatches throughout C.
    std::vector<ElementMismatch> sampled_mismatches;
    for (std::size_t index = 0; index < mismatch_indices_.size();
         index += mismatch_indices_.size() / kMaxDiagnosedMismatches + 1) {
      sampled_mismatches.push_back(make_mismatch(mismatch_indices_[index]));
    }
    verdict.cause = diagnose_mismatches(workload, after, sampled_mismatches);
    return verdict;
  }

 private:
  bool verify_element(Index index) {
    const Complex expected = expected_.at(index);
    const Complex actual = actual_.at(index);
    if (bounds_.empty() || !is_finite(expected) || !is_finite(actual)) {
      return are_values_equal(expected, actual, !actual_.im.empty());
    }
    const double error = compute_l1_distance(expected, actual);
    max_error_ratio_ = std::max(max_error_ratio_, std::min(error / bounds_[index], DBL_MAX));
    return error <= bounds_[index];
  }

  ElementMismatch make_mismatch(Index index) const {
    const Index row = index % actual_.rows;
    const Index column = index / actual_.rows % actual_.columns;
    return {index / actual_.rows / actual_.columns, row, column,
            bounds_.empty() ? 0 : scaling_.get_result_factor(row, column) * bounds_[index]};
  }

  std::string describe_swept_code(const Case& test_case) const {
    const ScaleSweep sweep = get_scale_sweep(test_case);
    const ElementMismatch first = make_mismatch(mismatch_indices_.front());
    return fmt::format("; the first has the byte {} in {}{}",
                       sweep.get_code(sweep.role == OperandRole::a ? first.row : first.column),
                       to_string(sweep.role),
                       sweep.scale == nullptr ? "" : "." + sweep.scale->get_field().name);
  }

  // Returns "[p, q]", "[p]" or an empty string, depending on the batch dimensions.
  std::string format_batch_index(Index product) const {
    return call_.batch2 > 1  ? fmt::format("[{}, {}]", product % call_.batch, product / call_.batch)
           : call_.batch > 1 ? fmt::format("[{}]", product)
                             : "";
  }

  std::string format_mismatch(Index index) const {
    const auto format_value = [&](Complex value) {
      return actual_.im.empty() ? fmt::format("{}", value.real() + 0.0)
                                : fmt::format("{}{:+}i", value.real() + 0.0, value.imag() + 0.0);
    };
    const auto [product, row, column, bound] = make_mismatch(index);
    const double factor = scaling_.get_result_factor(row, column);
    return fmt::format("C{}[{}, {}] is {}, expected {}{}", format_batch_index(product), row, column,
                       format_value(factor * actual_.at(index)),
                       format_value(factor * expected_.at(index)),
                       bound > 0 ? fmt::format(" within {:.2g}", bound) : "");
  }

  const Gemm& call_;
  const DenseMatrix& actual_;
  const OperandScaling& scaling_;
  DenseMatrix expected_;
  std::vector<double> bounds_;  // empty for exact data
  std::vector<Index> mismatch_indices_;
  double max_error_ratio_ = 0;
};

// Whether a wrong result would pass under RoundingMode::toward_zero.
bool is_explained_by_biased_rounding(const GemmWorkload& workload, const DenseMatrix& actual,
                                     ArithmeticModel arithmetic) {
  if (workload.exact || arithmetic.rounding != RoundingMode::nearest ||
      (!arithmetic.narrows_result() && !is_input_rounding_data(workload.options.data))) {
    return false;
  }
  arithmetic.rounding = RoundingMode::toward_zero;
  return !ResultComparison(workload, actual, compute_unscaled_result(workload, arithmetic))
              .has_mismatches();
}

std::string describe_write_location(const OperandGeometry& geometry, Index element_index) {
  if (element_index < geometry.operand.offset) {
    return "before";
  }
  if (geometry.is_empty() || element_index >= geometry.get_buffer_length()) {
    return "after";
  }
  return geometry.contains_offset(element_index) ? "to" : "in the gaps of";
}

}  // namespace

ReferenceResult compute_reference_result(const GemmWorkload& workload,
                                         const ArithmeticModel& arithmetic) {
  ReferenceResult reference = compute_unscaled_result(workload, arithmetic);
  DenseMatrix& expected = reference.expected;
  reference.bounds.resize(expected.size(), compute_quotient_tolerance(workload));
  for (Index index = 0; index < expected.size(); ++index) {
    const double factor = workload.scaling.get_result_factor(
        index % expected.rows, index / expected.rows % expected.columns);
    expected.set_element_value(index, factor * expected.at(index));
    reference.bounds[index] *= factor;
  }
  return reference;
}

Verdict make_out_of_bounds_write_verdict(const GemmWorkload& workload, std::size_t buffer,
                                         Index element_index) {
  const WorkloadCall& call = workload.logical_call;
  // In a shared buffer, attribute the write to C unless it lies within the extent of A or B.
  std::optional<OperandRole> owner;
  int best_score = 0;
  for (const OperandRole role : call.get_roles()) {
    const OperandGeometry geometry = get_geometry(call, role);
    const bool is_within =
        element_index >= geometry.operand.offset && element_index < geometry.get_buffer_length();
    const int score = geometry.contains_offset(element_index) ? 2 : is_within ? 1 : 0;
    if (call.buffers[role] == buffer && score >= best_score) {
      owner = role;
      best_score = score;
    }
  }
  return {.outcome = TestOutcome::stray_write,
          .summary = owner ? fmt::format(
                                 "a write {} {}",
                                 describe_write_location(get_geometry(call, *owner), element_index),
                                 get_symbol(*owner))
                           : "a write to an input",
          .detail = fmt::format("first at element {} of a buffer of {}", element_index,
                                workload.buffers[buffer].length)};
}

Verdict verify_buffers_unchanged(const GemmWorkload& workload,
                                 const std::vector<HostBuffer>& after) {
  for (std::size_t buffer = 0; buffer < after.size(); ++buffer) {
    if (const auto element_index = after[buffer].find_first_difference(workload.buffers[buffer])) {
      return make_out_of_bounds_write_verdict(workload, buffer, *element_index);
    }
  }
  return {};
}

Verdict verify_result(const GemmWorkload& workload, std::vector<HostBuffer> after,
                      const ArithmeticModel& arithmetic) {
  const OperandGeometry geometry = get_geometry(workload.logical_call, OperandRole::c);
  const std::size_t output = workload.logical_call.buffers[OperandRole::c];
  DenseMatrix actual = after[output].load_matrix(geometry);
  workload.scaling.unscale_result(actual);
  const auto passes_checksum = [&] {
    return !workload.expected && verify_checksum(workload, actual);
  };
  Verdict verdict;
  if (!passes_checksum() && !(snap_to_quantum(workload, actual) && passes_checksum())) {
    verdict = ResultComparison(workload, actual, compute_unscaled_result(workload, arithmetic))
                  .make_verdict(workload, after);
    if (verdict.has_failed() && is_explained_by_biased_rounding(workload, actual, arithmetic)) {
      verdict.cause =
          "values are not rounded to nearest; if intended, declare rounding = toward-zero";
    }
  } else if (!can_detect_missing_product(workload, actual, {})) {
    verdict = make_unverifiable_verdict();
  }
  if (!workload.exact && verdict.comparison_mode == ComparisonMode::exact) {
    verdict.comparison_mode = ComparisonMode::bounded;
  }
  after[output].copy_operand(geometry, workload.buffers[output]);
  if (const Verdict buffer_verdict = verify_buffers_unchanged(workload, after);
      buffer_verdict.has_failed()) {
    verdict.outcome = buffer_verdict.outcome;
    verdict.summary = buffer_verdict.summary;
    verdict.detail = buffer_verdict.detail + (verdict.detail.empty() ? "" : "; " + verdict.detail);
  }
  return verdict;
}

}  // namespace gemmcheck
