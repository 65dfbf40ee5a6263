#include "check/workload.hpp"

#include <algorithm>
#include <cmath>

#include "case/auxiliary_calls.hpp"
#include "check/blocks.hpp"
#include "check/clamping.hpp"
#include "check/rounding_variants.hpp"

namespace gemmcheck {
namespace {

void poison_unused_experts(GemmWorkload& workload) {
  const WorkloadCall& call = workload.logical_call;
  std::vector<bool> is_used(call.experts);
  for (const std::int32_t id : workload.values.expert_ids) {
    is_used[id] = true;
  }
  OperandGeometry matrix = get_geometry(call, OperandRole::a);
  matrix.matrix_count = 1;
  const std::size_t buffer = call.buffers[OperandRole::a];
  const ByteVector poison = make_poison(matrix.format, buffer, matrix.get_element_count());
  for (const bool is_expert_used : is_used) {
    if (!is_expert_used) {
      workload.buffers[buffer].store_matrix(matrix, poison);
    }
    matrix.operand.offset += matrix.operand.stride;
  }
}

void store_operand(GemmWorkload& workload, OperandRole role) {
  const WorkloadCall& call = workload.logical_call;
  HostBuffer& buffer = workload.buffers[call.buffers[role]];
  const DenseMatrix& matrix = workload.values.get_operand(role);
  // Operands that should not be read are stored unscaled. The scale was chosen without them, so
  // their product could overflow in a kernel that reads them anyway.
  const bool is_scaled = !workload.scaling.empty() && call.reads_operand(role);
  if (std::vector<std::byte> blocks = workload.values.blocks[role]; !blocks.empty()) {
    multiply_scales(buffer.format, blocks,
                    is_scaled ? workload.scaling.get_common_factor(role) : 1);
    buffer.store_matrix(get_geometry(call, role), blocks);
  } else if (!is_scaled) {
    buffer.store_matrix(get_geometry(call, role), matrix);
  } else {
    buffer.store_matrix(get_geometry(call, role), workload.scaling.scale_operand(role, matrix));
  }
  if (call.is_indexed(role)) {
    poison_unused_experts(workload);
  }
}

void add_buffers(GemmWorkload& workload) {
  WorkloadCall& call = workload.logical_call;
  std::vector<std::vector<OperandGeometry>> contents;  // of each buffer
  for (const OperandRole role : call.get_roles()) {
    if (contents.empty() || !is_in_buffer_of_a(workload.options.placement, role)) {
      contents.emplace_back();
    }
    contents.back().push_back(get_geometry(call, role));
    call.buffers[role] = contents.size() - 1;
  }
  for (const std::vector<OperandGeometry>& operands : contents) {
    workload.buffers.push_back(
        HostBuffer::create_operand_buffer(workload.buffers.size(), operands));
  }
  // Operands that BLAS does not read remain poisoned.
  for (const OperandRole role : call.get_roles()) {
    const OperandGeometry geometry = get_geometry(call, role);
    workload.buffers[call.buffers[role]].operand_extents.push_back(
        {std::string(get_symbol(role)), geometry.operand.offset, geometry.get_buffer_length()});
    if (call.reads_operand(role)) {
      store_operand(workload, role);
    }
  }
}

void make_call_invalid(GemmWorkload& workload, UndersizedArgument shortfall) {
  const OperandRole role = shortfall.role;
  WorkloadCall& call = workload.calls.front();
  if (!shortfall.is_buffer) {
    call.get_operand(role).ld = get_geometry(call, role).get_min_ld() -
                                get_format_info(call.type.get_format(role)).block_length;
    return;
  }
  HostBuffer& buffer = workload.buffers[call.buffers[role]];
  ByteVector& last = buffer.windows.back().bytes;
  last.erase(last.end() - to_byte_count(buffer.format, get_format_info(buffer.format).block_length),
             last.end());
  buffer.length -= get_format_info(buffer.format).block_length;
}

// Directed data has values of 7 bits. Truncating them to normal 8-bit floats keeps them within
// their magnitude bounds and ranges. DataKind::scales also has subnormal ones, which are kept.
void truncate_to_fp8(ElementFormat format, DenseMatrix& matrix) {
  const PrecisionTraits limits = get_precision(format);
  for (double& value : matrix.re) {
    if (std::abs(value) >= limits.min_normal) {
      value -= std::fmod(value, std::ldexp(limits.epsilon, std::ilogb(value)));
    } else if (value != round_to_format(format, value)) {
      value = 0;
    }
  }
}

}  // namespace

GemmWorkload make_workload(const Case& test_case, GemmValues values,
                           const std::optional<ExactRange>& exact) {
  GemmWorkload workload;
  workload.options = test_case;
  workload.logical_call = {apply_base_offsets(test_case), {}};
  workload.logical_call.alpha = values.alpha;
  workload.logical_call.beta = values.beta;
  workload.values = std::move(values);
  workload.values.set_matrix_mapping(test_case);
  workload.exact = exact;
  workload.scaling = exact ? OperandScaling(test_case, *exact) : OperandScaling();
  if (const auto role = exact && !is_exact_when_aligned(test_case, *exact)
                            ? find_subnormal_input(test_case)
                            : std::nullopt) {
    // A matrix unit's error is relative to the exponent field, however small the mantissa is.
    double& bound = workload.values.magnitude_bounds[*role];
    bound = std::max(bound, get_unscaled_min_normal(test_case));
  }
  add_buffers(workload);
  if (test_case.reads_inputs() && has_overlapping_inputs(test_case)) {
    // Storing overlapping inputs overwrites some of their values, so reload both from the buffers.
    for (const OperandRole role : {OperandRole::a, OperandRole::b}) {
      workload.values.get_operand(role) =
          workload.buffers[workload.logical_call.buffers[role]].load_matrix(
              get_geometry(workload.logical_call, role));
    }
  }
  workload.calls = {workload.logical_call};
  if (const auto shortfall = get_undersized_argument(test_case.scenario)) {
    make_call_invalid(workload, *shortfall);
  }
  return workload;
}

GemmWorkload make_workload(const Case& test_case, const Capabilities* capabilities) {
  const auto make_single_workload = [&](const Case& source_case) {
    GemmValues values = make_values(source_case);
    if (capabilities != nullptr) {
      adapt_rounding_data(source_case, capabilities->numerics, values);
      clamp_values(source_case, capabilities->numerics.ranges, values);
    }
    for (const OperandRole role : {OperandRole::a, OperandRole::b}) {
      if (is_directed(source_case.data) && is_fp8(source_case.type.get_format(role))) {
        truncate_to_fp8(source_case.type.get_format(role), values.get_operand(role));
      }
    }
    return make_workload(source_case, std::move(values), compute_exact_range(source_case));
  };
  GemmWorkload workload = make_single_workload(test_case);
  std::ranges::transform(make_auxiliary_calls(test_case, capabilities),
                         std::back_inserter(workload.auxiliary_workloads), make_single_workload);
  return workload;
}

void store_unread_operands(GemmWorkload& workload, const NumericTraits& numerics) {
  for (const OperandRole role : workload.logical_call.get_roles()) {
    if (!workload.logical_call.reads_operand(role) &&
        numerics.may_read_operand(workload.logical_call, role) &&
        !has_undersized_buffer(workload.options.scenario)) {
      store_operand(workload, role);
    }
  }
}

GemmWorkload copy_with_alternate_poison(const GemmWorkload& workload) {
  constexpr std::size_t kTagOffset = kGuardTag + 1;
  GemmWorkload other = workload;
  for (std::size_t index = 0; index < other.buffers.size(); ++index) {
    HostBuffer& buffer = other.buffers[index];
    buffer.guard_tag += kTagOffset;
    for (BufferWindow& window : buffer.windows) {
      window.bytes = make_poison(buffer.format, index + kTagOffset,
                                 to_element_count(buffer.format, std::ssize(window.bytes)));
    }
  }
  const WorkloadCall& call = workload.logical_call;
  for (const OperandRole role : call.get_roles()) {
    other.buffers[call.buffers[role]].copy_operand(get_geometry(call, role),
                                                   workload.buffers[call.buffers[role]]);
  }
  return other;
}

}  // namespace gemmcheck
