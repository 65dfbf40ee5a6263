#include "check/diagnose.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "check/reference.hpp"

namespace gemmcheck {
namespace {

constexpr std::string_view kScratchReadCause = "scratch memory is read before it is written";
constexpr std::string_view kUnusedExpertCause =
    "an unused expert, or memory outside A or B, is read";
constexpr std::string_view kUnwrittenCause = "these elements of C are never written";

// The terms of an element: alpha A B, beta C and the bias.
struct EpilogueTerms {
  Complex product;
  Complex scaled_c;
  Complex bias;
};

// An incorrect formula for combining the EpilogueTerms.
using EpilogueFunction = Complex (*)(const WorkloadCall&, const EpilogueTerms&);

// An incorrect mapping from product (p, q) to the product whose A matrix is read.
using BatchIndexMapping = std::pair<Index, Index> (*)(const WorkloadCall&, Index p, Index q);

struct FaultHypothesis {
  std::string cause;
  WorkloadCall call;
  bool always_reads_inputs = false;
  bool always_reads_c = false;
  EpilogueFunction epilogue = nullptr;
  BatchIndexMapping batch_mapping = nullptr;
  bool is_about_ids = false;
};

Complex to_complex(Scalar scalar) {
  return {scalar.re, scalar.im};
}

Scalar square_scalar(Scalar scalar) {
  const Complex square = to_complex(scalar) * to_complex(scalar);
  return {square.real(), square.imag()};
}

// Returns the first product that uses matrix `index % (count / share)` of A, in one batch
// dimension.
Index get_round_robin_product(Index index, Index count, Index share) {
  return index % (count / share) * share;
}

void add_grouped_batch_hypotheses(const WorkloadCall& call,
                                  std::vector<FaultHypothesis>& candidates) {
  const auto add_hypothesis = [&](const std::string& cause) -> WorkloadCall& {
    return candidates.emplace_back(FaultHypothesis{cause, call}).call;
  };
  add_hypothesis("share is ignored").share = 1;
  add_hypothesis("share2 is ignored").share2 = 1;
  WorkloadCall& with_shares_swapped = add_hypothesis("share and share2 are swapped");
  std::swap(with_shares_swapped.share, with_shares_swapped.share2);
  const auto add_mapping_hypothesis = [&](bool applies, const char* cause,
                                          BatchIndexMapping batch_mapping) {
    if (applies) {
      candidates.push_back({.cause = cause, .call = call, .batch_mapping = batch_mapping});
    }
  };
  add_mapping_hypothesis(call.share > 1,
                         "product p takes matrix p % (batch / share) of A, and not p / share",
                         [](const WorkloadCall& gemm, Index p, Index q) {
                           return std::pair(get_round_robin_product(p, gemm.batch, gemm.share), q);
                         });
  add_mapping_hypothesis(
      call.share2 > 1, "product q takes matrix q % (batch2 / share2) of A, and not q / share2",
      [](const WorkloadCall& gemm, Index p, Index q) {
        return std::pair(p, get_round_robin_product(q, gemm.batch2, gemm.share2));
      });
  if (call.batch2 == 1) {
    return;
  }
  add_mapping_hypothesis(
      call.experts == 0, "A has the batch's two dimensions in the other order",
      [](const WorkloadCall& gemm, Index p, Index q) {
        const Index matrix = p / gemm.share * (gemm.batch2 / gemm.share2) + q / gemm.share2;
        const Index matrix_count = gemm.batch / gemm.share;
        return std::pair(matrix % matrix_count * gemm.share, matrix / matrix_count * gemm.share2);
      });
  for (const OperandRole role : kMatrices) {
    if (call.is_indexed(role)) {
      continue;
    }
    const std::string_view name = to_string(role);
    add_hypothesis(fmt::format("stride{}2 is taken to be packed", name)).get_operand(role).stride2 =
        call.get_operand(role).stride * get_geometry(call, role).matrix_count1;
    add_hypothesis(fmt::format("stride{}2 is taken for 0", name)).get_operand(role).stride2 = 0;
    OperandStorage& swapped =
        add_hypothesis(fmt::format("stride{0} and stride{0}2 are swapped", name)).get_operand(role);
    std::swap(swapped.stride, swapped.stride2);
  }
}

void add_expert_hypotheses(const WorkloadCall& call, std::vector<FaultHypothesis>& candidates) {
  const auto add_hypothesis = [&](const char* cause,
                                  BatchIndexMapping mapping = nullptr) -> WorkloadCall& {
    return candidates
        .emplace_back(FaultHypothesis{
            .cause = cause, .call = call, .batch_mapping = mapping, .is_about_ids = true})
        .call;
  };
  add_hypothesis("expert_ids is ignored").experts = 0;
  add_hypothesis("expert_ids is ignored").a.stride = 0;
  if (call.batch2 > 1) {
    add_hypothesis("expert_ids is indexed by p alone",
                   [](const WorkloadCall&, Index p, Index) { return std::pair(p, Index{0}); });
    add_hypothesis("expert_ids is indexed by q + p * batch2",
                   [](const WorkloadCall& gemm, Index p, Index q) {
                     return std::pair(q + p * gemm.batch2, Index{0});
                   });
  }
}

std::vector<FaultHypothesis> make_hypotheses(const WorkloadCall& call) {
  std::vector<FaultHypothesis> candidates{{"A or B is read at alpha = 0", call, true, false},
                                          {"C is read at beta = 0", call, false, true}};
  const auto add_hypothesis = [&](const std::string& cause) -> WorkloadCall& {
    return candidates.emplace_back(FaultHypothesis{cause, call}).call;
  };
  for (const OperandRole role : kMatrices) {
    const std::string_view name = to_string(role);
    const TransposeMode transpose = call.get_operand(role).transpose;
    add_hypothesis(fmt::format("off{} is ignored", name)).get_operand(role).offset = 0;
    add_hypothesis(fmt::format("ld{} is taken to be minimal", name)).get_operand(role).ld =
        get_geometry(call, role).get_min_ld();
    if (transpose != TransposeMode::n) {
      const bool is_conjugated = transpose == TransposeMode::c;
      add_hypothesis(fmt::format("the conjugate of {} is {}", get_symbol(role),
                                 is_conjugated ? "missed" : "taken"))
          .get_operand(role)
          .transpose = is_conjugated ? TransposeMode::t : TransposeMode::c;
      add_hypothesis(fmt::format("trans{} is ignored", name)).get_operand(role).transpose =
          TransposeMode::n;
    }
    add_hypothesis(fmt::format("stride{} is ignored", name)).get_operand(role).stride =
        get_geometry(call, role).get_packed_stride();
  }
  if (call.experts > 0) {
    add_expert_hypotheses(call, candidates);
  }
  if (call.is_grouped()) {
    add_grouped_batch_hypotheses(call, candidates);
  }
  // Hypothesis: only the first `k_count` terms are summed. k_count = 0 is excluded, since a missing
  // product has many other causes.
  const auto add_truncated_k_hypothesis = [&](Index k_count) {
    if (k_count > 0) {
      add_hypothesis(std::string(kDroppedTailCause)).k = k_count;
    }
  };
  add_truncated_k_hypothesis(call.k - 1);
  // A kernel's k-tile size (KC) is 2^i or 1.5 * 2^i.
  constexpr Index kMaxTileK = 1024;
  for (Index tile = 2; tile <= kMaxTileK; tile *= 2) {
    add_truncated_k_hypothesis(call.k / tile * tile);
    add_truncated_k_hypothesis(call.k / (3 * tile / 2) * (3 * tile / 2));
  }
  add_hypothesis("beta is applied twice").beta = square_scalar(call.beta);
  add_hypothesis("beta is taken for 1").beta = {1, 0};
  add_hypothesis("beta is taken for 0").beta = {};
  add_hypothesis("the imaginary part of beta is dropped").beta.im = 0;
  add_hypothesis("alpha is applied twice").alpha = square_scalar(call.alpha);
  add_hypothesis("alpha is taken for 1").alpha = {1, 0};
  add_hypothesis("the imaginary part of alpha is dropped").alpha.im = 0;
  if (call.bias != BiasMode::none) {
    const BiasMode other = call.bias == BiasMode::m ? BiasMode::n : BiasMode::m;
    add_hypothesis(
        fmt::format("the bias runs along {}, and not {}", to_string(other), to_string(call.bias)))
        .bias = other;
    add_hypothesis("the bias is not added").bias = BiasMode::none;
  }
  add_hypothesis("the activation is not applied").activation = ActivationFunction::none;
  const auto add_epilogue_hypothesis = [&](const char* cause, EpilogueFunction epilogue) {
    if (call.has_epilogue()) {
      candidates.push_back({.cause = cause, .call = call, .epilogue = epilogue});
    }
  };
  add_epilogue_hypothesis("the activation comes before the bias", [](const WorkloadCall& gemm,
                                                                     const EpilogueTerms& terms) {
    return apply_activation(gemm.activation, terms.product + terms.scaled_c) + terms.bias;
  });
  add_epilogue_hypothesis("the activation comes before beta C", [](const WorkloadCall& gemm,
                                                                   const EpilogueTerms& terms) {
    return apply_activation(gemm.activation, terms.product + terms.bias) + terms.scaled_c;
  });
  add_epilogue_hypothesis("the activation comes before both the bias and beta C",
                          [](const WorkloadCall& gemm, const EpilogueTerms& terms) {
                            return apply_activation(gemm.activation, terms.product) + terms.bias +
                                   terms.scaled_c;
                          });
  add_epilogue_hypothesis(
      "the bias is added before alpha is applied",
      [](const WorkloadCall& gemm, const EpilogueTerms& terms) {
        return apply_activation(
            gemm.activation, terms.product + terms.scaled_c + to_complex(gemm.alpha) * terms.bias);
      });
  add_epilogue_hypothesis(
      "the bias is added before beta is applied",
      [](const WorkloadCall& gemm, const EpilogueTerms& terms) {
        return apply_activation(
            gemm.activation, terms.product + terms.scaled_c + to_complex(gemm.beta) * terms.bias);
      });
  // In a grouped batch, several products may have identical results in C. So hypotheses that leave
  // the addressing of C unchanged are tested first.
  if (call.is_grouped()) {
    std::ranges::stable_partition(
        candidates, [&](const FaultHypothesis& hypothesis) { return hypothesis.call.c == call.c; });
  }
  return candidates;
}

// The steps and the offset that address an operand's elements. Those that have no effect are 0.
std::array<Index, 6> get_effective_addressing(const Gemm& call, OperandRole role) {
  if (role != OperandRole::c && !call.reads_inputs()) {
    return {};
  }
  const OperandGeometry geometry = get_geometry(call, role);
  const OperandStorage& operand = geometry.operand;
  const auto get_step = [](Index count, Index step) { return count > 1 ? step : 0; };
  return {operand.offset,
          get_step(geometry.row_count, geometry.lines_are_columns ? 1 : operand.ld),
          get_step(geometry.column_count, geometry.lines_are_columns ? operand.ld : 1),
          get_step(geometry.matrix_count1, operand.stride),
          get_step(geometry.matrix_count2, operand.stride2),
          is_complex(call.type) && operand.transpose == TransposeMode::c ? 1 : 0};
}

// False if `hypothesis` changes only fields that `call` does not use, such as the stride of a
// single product.
bool affects_call(const FaultHypothesis& hypothesis, const Gemm& call) {
  if (hypothesis.always_reads_inputs || hypothesis.always_reads_c) {
    return (hypothesis.always_reads_c ? call.beta : call.alpha).is_zero();
  }
  Gemm changed = hypothesis.call;
  for (const OperandRole role : kMatrices) {
    if (get_effective_addressing(hypothesis.call, role) == get_effective_addressing(call, role)) {
      changed.get_operand(role) = call.get_operand(role);
    }
  }
  return changed != call || hypothesis.epilogue != nullptr || hypothesis.batch_mapping != nullptr;
}

Index get_element_index(const OperandGeometry& geometry, Index product, Index row, Index column) {
  const Index ld = geometry.operand.ld;
  return geometry.get_product_offset(product) +
         (geometry.lines_are_columns ? column * ld + row : row * ld + column);
}

Complex read_element(const std::vector<HostBuffer>& buffers, const WorkloadCall& call,
                     OperandRole role, Index product, Index row, Index column) {
  const Complex value = buffers[call.buffers[role]].get_element(
      get_element_index(get_geometry(call, role), product, row, column));
  return call.get_operand(role).transpose == TransposeMode::c ? std::conj(value) : value;
}

Complex predict_element(const FaultHypothesis& hypothesis, const GemmWorkload& workload,
                        const ElementMismatch& mismatch) {
  const std::vector<HostBuffer>& before = workload.buffers;
  const WorkloadCall& call = hypothesis.call;
  Index a_product = mismatch.product;
  if (hypothesis.batch_mapping != nullptr) {
    const auto [p, q] = hypothesis.batch_mapping(call, mismatch.product % call.batch,
                                                 mismatch.product / call.batch);
    a_product = p + q * call.batch;
  }
  a_product = call.experts > 0 ? workload.values.expert_ids[a_product] : a_product;
  Complex sum = 0;
  if (call.reads_inputs() || hypothesis.always_reads_inputs) {
    for (Index step = 0; step < call.k; ++step) {
      sum += read_element(before, call, OperandRole::a, a_product, mismatch.row, step) *
             read_element(before, call, OperandRole::b, mismatch.product, step, mismatch.column);
    }
  }
  const bool reads_c = !call.beta.is_zero() || hypothesis.always_reads_c;
  const Complex old = reads_c ? read_element(before, call, OperandRole::c, mismatch.product,
                                             mismatch.row, mismatch.column)
                              : 0;
  const EpilogueTerms terms{to_complex(call.alpha) * sum, to_complex(call.beta) * old,
                            call.bias == BiasMode::none
                                ? 0
                                : before[call.buffers[OperandRole::bias]].get_element(
                                      call.bias == BiasMode::m ? mismatch.row : mismatch.column)};
  return hypothesis.epilogue != nullptr
             ? hypothesis.epilogue(call, terms)
             : apply_activation(call.activation, terms.product + terms.scaled_c + terms.bias);
}

bool is_nan(Complex value) {
  return std::isnan(value.real()) || std::isnan(value.imag());
}

bool is_unwritten(const GemmWorkload& workload, const std::vector<HostBuffer>& after,
                  const ElementMismatch& mismatch) {
  const WorkloadCall& call = workload.logical_call;
  const std::size_t output = call.buffers[OperandRole::c];
  const Index element_index = get_element_index(get_geometry(call, OperandRole::c),
                                                mismatch.product, mismatch.row, mismatch.column);
  return std::memcmp(workload.buffers[output].find_element_bytes(element_index),
                     after[output].find_element_bytes(element_index),
                     to_byte_count(call.type.c_format, 1)) == 0;
}

// Whether `hypothesis` predicts a NaN where C has none, on an even sample of the first product.
bool predicts_spurious_nan(const FaultHypothesis& hypothesis, const GemmWorkload& workload,
                           const std::vector<HostBuffer>& after) {
  constexpr Index kSampleCount = 16;
  const WorkloadCall& call = workload.logical_call;
  for (Index index = 0; index < call.m * call.n; index += call.m * call.n / kSampleCount + 1) {
    const ElementMismatch sample{0, index % call.m, index / call.m, 0};
    if (is_nan(predict_element(hypothesis, workload, sample)) &&
        !is_nan(read_element(after, call, OperandRole::c, 0, sample.row, sample.column))) {
      return true;
    }
  }
  return false;
}

enum class PoisonOrigin { unknown, c, inputs, scratch };

// Identifies the source of the poison in all `mismatches` from the NaN payloads, if possible.
PoisonOrigin find_poison_origin(const WorkloadCall& call, const std::vector<HostBuffer>& after,
                                std::span<const ElementMismatch> mismatches) {
  const auto all_mismatches_satisfy = [&](auto predicate) {
    return std::ranges::all_of(mismatches, [&](const ElementMismatch& mismatch) {
      return predicate(read_element(after, call, OperandRole::c, mismatch.product, mismatch.row,
                                    mismatch.column));
    });
  };
  const auto is_operand_poison = [&](OperandRole role, Complex actual) {
    return is_poison(call.type.get_format(role), call.buffers[role], actual);
  };
  const auto is_operand_or_guard_poison = [&](OperandRole role, Complex actual) {
    return is_operand_poison(role, actual) ||
           is_poison(call.type.get_format(role), kGuardTag, actual);
  };
  if (all_mismatches_satisfy(is_scratch_poison)) {
    return PoisonOrigin::scratch;
  }
  const bool is_from_c = all_mismatches_satisfy(
      [&](Complex actual) { return is_operand_poison(OperandRole::c, actual); });
  const bool is_from_inputs = all_mismatches_satisfy([&](Complex actual) {
    return is_operand_or_guard_poison(OperandRole::a, actual) ||
           is_operand_or_guard_poison(OperandRole::b, actual);
  });
  return is_from_c == is_from_inputs ? PoisonOrigin::unknown
         : is_from_c                 ? PoisonOrigin::c
                                     : PoisonOrigin::inputs;
}

}  // namespace

bool is_cause_inapplicable(std::string_view cause, const Gemm& call) {
  if (cause.empty() || cause == kDroppedTailCause || cause == kOutOfBoundsReadCause ||
      cause == kUnwrittenCause || cause == kScratchReadCause || cause == kUnusedExpertCause) {
    return false;
  }
  return std::ranges::none_of(make_hypotheses({call}), [&](const FaultHypothesis& hypothesis) {
    return hypothesis.cause == cause && affects_call(hypothesis, call);
  });
}

std::string diagnose_mismatches(const GemmWorkload& workload, const std::vector<HostBuffer>& after,
                                std::span<const ElementMismatch> mismatches) {
  if (workload.calls.size() != 1) {
    return "";
  }
  const PoisonOrigin origin = find_poison_origin(workload.logical_call, after, mismatches);
  if (origin == PoisonOrigin::scratch) {
    return std::string(kScratchReadCause);
  }
  // Any read of poison yields NaN, so a NaN-only match is reported only if it is the sole match.
  std::set<std::string> nan_only_causes;
  for (const FaultHypothesis& hypothesis : make_hypotheses(workload.logical_call)) {
    const bool changes_call = static_cast<const Gemm&>(hypothesis.call) != workload.logical_call;
    // A predicted NaN does not support a hypothesis about the ids, C's storage, the scalars or the
    // epilogue, since other faults produce it too. These hypotheses must match a non-NaN value.
    const bool needs_non_nan_match =
        hypothesis.is_about_ids || hypothesis.call.c != workload.logical_call.c ||
        hypothesis.call.alpha != workload.logical_call.alpha ||
        hypothesis.call.beta != workload.logical_call.beta || hypothesis.epilogue != nullptr ||
        hypothesis.call.activation != workload.logical_call.activation;
    bool has_non_nan_match = false;
    const auto explains_mismatch = [&](const ElementMismatch& mismatch) {
      const Complex predicted = predict_element(hypothesis, workload, mismatch);
      const Complex actual = read_element(after, hypothesis.call, OperandRole::c, mismatch.product,
                                          mismatch.row, mismatch.column);
      has_non_nan_match = has_non_nan_match || !is_nan(predicted);
      // ReLU may map NaN to 0.
      const bool hides_nan =
          hypothesis.call.activation == ActivationFunction::relu && actual == 0.0;
      return is_nan(predicted) ? is_nan(actual) || hides_nan
                               : compute_l1_distance(predicted, actual) <= mismatch.bound;
    };
    if (!affects_call(hypothesis, workload.logical_call) ||
        !std::ranges::all_of(mismatches, explains_mismatch)) {
      continue;
    }
    if (has_non_nan_match) {
      return hypothesis.cause;
    }
    const PoisonOrigin required_origin =
        hypothesis.always_reads_c ? PoisonOrigin::c : PoisonOrigin::inputs;
    const bool is_refuted = changes_call &&
                            workload.logical_call.activation == ActivationFunction::none &&
                            predicts_spurious_nan(hypothesis, workload, after);
    // A NaN from an 8-bit float has no payload, so an unknown origin does not point to C.
    const GemmType type = workload.logical_call.type;
    const bool needs_origin =
        hypothesis.always_reads_c && (is_fp8(type.a_format) || is_fp8(type.b_format));
    // Nor does a NaN support any other hypothesis if an unused expert would explain it too.
    if (!needs_non_nan_match && !is_refuted &&
        (workload.logical_call.experts <= 1 || origin == PoisonOrigin::c) &&
        (origin == required_origin || (origin == PoisonOrigin::unknown && !needs_origin))) {
      nan_only_causes.insert(hypothesis.cause);
    }
  }
  if (std::ranges::all_of(
          mismatches, [&](auto& mismatch) { return is_unwritten(workload, after, mismatch); })) {
    return std::string(kUnwrittenCause);
  }
  if (nan_only_causes.size() == 1) {
    return *nan_only_causes.begin();
  }
  return origin == PoisonOrigin::inputs && workload.logical_call.reads_inputs()
             ? std::string(workload.logical_call.experts > 0 ? kUnusedExpertCause
                                                             : kOutOfBoundsReadCause)
             : "";
}

}  // namespace gemmcheck
