// Emits the counters behind clstrict_take_coverage: the outcomes and operands of conditions, the
// trip counts of loops, and a cost estimate. Built-in functions have none.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "compiler/coverage_metadata.hpp"
#include "compiler/instrumenter/llvm_api.hpp"

namespace clstrict {

// The counter array of one host module.
class CoverageCounters {
 public:
  explicit CoverageCounters(IrModule host_module);

  CoverageMetadata& get_metadata() { return metadata_; }
  // Returns the index of the first of `count` new counters.
  std::size_t allocate_counters(std::size_t count);
  IrValue get_array_address() const { return placeholder_; }
  // Defines the array, once its length is known.
  CoverageMetadata define_array();

 private:
  IrModule host_module_;
  IrValue placeholder_;
  CoverageMetadata metadata_;
};

// Instruments one function of the program.
class CoverageInstrumenter {
 public:
  // Maps a value of the SPIR function to the host function's.
  using ValueLowering = std::function<IrValue(IrValue)>;

  // `builder` must be in the host function's entry block.
  CoverageInstrumenter(CoverageCounters& counters, const IrBuilder& builder, IrValue function,
                       ValueLowering lower_value);

  // Emits the counter updates of `block`, all of whose instructions but the terminator have been
  // lowered.
  void instrument_block(LLVMBasicBlockRef block);

  std::size_t get_stack_bytes() const { return loops_.size() * sizeof(std::uint64_t); }

 private:
  struct CountedLoop {
    IrValue iteration_counter;  // on the work-item's stack
    bool is_cooperative;
  };

  IrValue get_counter_address(std::size_t index) const;
  void emit_cost(LLVMBasicBlockRef block) const;
  void emit_conditions(LLVMBasicBlockRef block);
  void emit_comparison(IrValue comparison);
  void emit_condition(IrValue outcome, IrValue left, IrValue right, std::int64_t modulus);
  void emit_iteration(const CountedLoop& loop, std::optional<std::size_t> condition_index);

  CoverageCounters& counters_;
  const IrBuilder& builder_;
  ValueLowering lower_value_;
  std::map<LLVMBasicBlockRef, std::size_t> block_indices_;
  std::map<LLVMBasicBlockRef, CountedLoop> loops_;  // by header
  std::set<LLVMBasicBlockRef> fixed_loop_headers_;  // of the loops that are not counted
};

}  // namespace clstrict
