// Runs what a kernel asks of a vendor's hardware: a block of inline PTX, or a call to one of
// Intel's matrix or 2D block functions. Each such call is decoded once, when the kernel is loaded,
// into a routine: a list of operations on a work-item's 64-bit registers.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "compiler/vendor_call.hpp"
#include "runtime/memory_model.hpp"

namespace clstrict {

using RegisterIndex = std::uint16_t;
using RegisterList = std::vector<RegisterIndex>;

inline constexpr std::size_t kMaxRegisterCount = 256;
inline constexpr std::size_t kWarpSize = 32;
inline constexpr std::uint32_t kBufferFences = 1 << kLocalMemory | 1 << kGlobalMemory;
inline constexpr std::uint64_t kPoisonedRegister = UINT64_MAX;

// A work-item that is running a routine.
struct LaneState {
  std::uint64_t location_id;
  std::size_t lane_id;  // in its sub-group
  std::size_t operation_index;
  bool has_result;                   // of the collective operation that it waits at
  std::array<std::uint16_t, 8> row;  // that it has loaded for ldmatrix
  std::array<std::uint64_t, kMaxRegisterCount> registers;
};

using LaneOperation = std::function<void(LaneState&)>;

struct VendorRoutine {
  // The registers start with the call's operands, which are followed by these.
  std::size_t operand_register_count = 0;
  std::vector<std::uint64_t> constants_and_temporaries = {};
  std::vector<LaneOperation> operations = {};
};

// Throws a Diagnostic that names the first unsupported instruction.
VendorRoutine decode_routine(const VendorCall& call);

// The remaining functions are for operations.

// Reports a finding, once for each line: the work-item's name followed by `predicate`.
void report_lane_finding(const LaneState& lane, clstrict_kind kind, const std::string& predicate);

// An instruction that a full sub-group must execute together.
struct CollectiveInstruction {
  std::string name;
  std::size_t lane_count;
  // No lane continues until all have their data, so the instruction's reads precede any later write
  // by its sub-group.
  bool is_load = false;

  // Waits for the other lanes, which must pass the same `uniform_argument`. The first lane to
  // continue gets all lanes, and computes their results. The others get none.
  std::span<LaneState* const> gather_lanes(LaneState& lane,
                                           std::uint64_t uniform_argument = 0) const;
};

// Combines values that all lanes must agree on into one argument for gather_lanes().
std::uint64_t hash_arguments(std::initializer_list<std::uint64_t> arguments);

}  // namespace clstrict
