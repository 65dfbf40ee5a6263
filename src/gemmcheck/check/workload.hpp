// A Workload is the unit of execution: buffers, one or more calls on them, and the expected result.
// A Case yields a GemmWorkload with one call. The fuzzer may use several calls that together
// compute the same result.
#pragma once

#include <optional>
#include <vector>

#include "case/capabilities.hpp"
#include "case/exactness.hpp"
#include "check/buffer.hpp"
#include "check/scaling.hpp"
#include "check/values.hpp"

namespace gemmcheck {

// Offsets are relative to the start of each buffer.
struct WorkloadCall : Gemm {
  OperandArray<std::size_t> buffers{};  // indices into GemmWorkload::buffers
};

struct GemmWorkload {
  ExecutionOptions options;
  std::vector<HostBuffer> buffers;  // contents before the first call
  std::vector<WorkloadCall> calls;  // executed sequentially

  // The single call that `calls` must be equivalent to. Only its C may be modified.
  WorkloadCall logical_call;

  // The operands of `logical_call`, from which the reference computes the result unless `expected`
  // is set.
  GemmValues values;
  std::optional<DenseMatrix> expected;
  std::optional<ExactRange> exact;  // set if the result is computable without rounding
  OperandScaling scaling;           // the factors between `values` and the buffer contents

  // The scenario's auxiliary calls; see make_auxiliary_calls().
  std::vector<GemmWorkload> auxiliary_workloads;
};

// The values and the auxiliary workloads are restricted to `capabilities`, unless it is null.
GemmWorkload make_workload(const Case& test_case, const Capabilities* capabilities = nullptr);

// Builds a workload without auxiliary calls from `values`, whose shapes must match `test_case`.
GemmWorkload make_workload(const Case& test_case, GemmValues values,
                           const std::optional<ExactRange>& exact = std::nullopt);

// Stores the operands that BLAS does not read but that this implementation multiplies by zero.
void store_unread_operands(GemmWorkload& workload, const NumericTraits& numerics = {
                                                       .zero_scalars = ZeroScalarPolicy::multiply});

// Returns a copy of `workload` with different poison tags in its buffers and guard regions.
GemmWorkload copy_with_alternate_poison(const GemmWorkload& workload);

}  // namespace gemmcheck
