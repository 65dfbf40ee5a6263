#include "compiler/instrumenter/coverage_instrumenter.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "compiler/metadata.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

// The cost model, in tenths of a nanosecond.
constexpr std::uint64_t kInstructionCost = 1;
constexpr std::uint64_t kCheckedAccessCost = 120;
constexpr std::uint64_t kBuiltinCallCost = 60;
constexpr std::uint64_t kBuiltinLaneCost = 15;
constexpr std::uint64_t kSynchronizationCost = 500;
constexpr std::uint64_t kMatrixInstructionCost = 5000;
// Includes the ordering that a fence lets atomics establish.
constexpr std::uint64_t kFenceCost = 20000;

// Whether `instruction`, or an instruction of a function that it calls, satisfies `predicate`.
bool reaches_instruction(IrValue instruction, bool (*predicate)(IrValue),
                         std::set<IrValue>& visited_functions) {
  if (predicate(instruction)) {
    return true;
  }
  if (get_callee_name(instruction).empty()) {
    return false;
  }
  IrValue callee = LLVMGetCalledValue(instruction);
  return visited_functions.insert(callee).second &&
         std::ranges::any_of(get_function_instructions(callee), [&](IrValue other) {
           return reaches_instruction(other, predicate, visited_functions);
         });
}

bool contains_instruction(std::span<const LLVMBasicBlockRef> blocks, bool (*predicate)(IrValue)) {
  std::set<IrValue> visited_functions;
  return std::ranges::any_of(blocks, [&](LLVMBasicBlockRef block) {
    return std::ranges::any_of(get_instructions(block), [&](IrValue instruction) {
      return reaches_instruction(instruction, predicate, visited_functions);
    });
  });
}

AddressSpace get_address_space(IrValue pointer) {
  return static_cast<AddressSpace>(LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)));
}

// A barrier, a collective function, a shuffle or an asynchronous copy.
bool is_synchronization(IrValue instruction) {
  const std::string_view name = get_callee_name(instruction);
  return !contains_substring(name, "get_") &&
         (contains_substring(name, "barrier") || contains_substring(name, "_group_"));
}

bool has_pointer_argument(IrValue call) {
  return std::ranges::any_of(get_operands(call), [](IrValue argument) {
    return LLVMGetTypeKind(LLVMTypeOf(argument)) == LLVMPointerTypeKind;
  });
}

bool is_local_store(IrValue instruction) {
  return LLVMIsAStoreInst(instruction)
             ? get_address_space(get_pointer_operand(instruction)) == AddressSpace::local
             : contains_substring(get_callee_name(instruction), "vstore") &&
                   get_address_space(get_operands(instruction).back()) == AddressSpace::local;
}

std::uint64_t estimate_cost(IrValue instruction) {
  if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) {
    return get_address_space(get_pointer_operand(instruction)) == AddressSpace::private_
               ? kInstructionCost
               : kCheckedAccessCost;
  }
  const std::string_view name = get_callee_name(instruction);
  if ((LLVMIsACallInst(instruction) && LLVMIsAInlineAsm(LLVMGetCalledValue(instruction))) ||
      contains_substring(name, "_matrix_") || contains_substring(name, "2d_block")) {
    return kMatrixInstructionCost;
  }
  if (name.empty() || name.starts_with("llvm.") ||
      !LLVMIsDeclaration(LLVMGetCalledValue(instruction))) {
    return kInstructionCost;
  }
  if (contains_substring(name, "_fence")) {
    return kFenceCost;
  }
  return (is_synchronization(instruction) ? kSynchronizationCost : kBuiltinCallCost) +
         (has_pointer_argument(instruction) ? kCheckedAccessCost : 0) +
         kBuiltinLaneCost * get_lane_count(LLVMTypeOf(instruction));
}

// Null unless the block ends with a conditional branch.
IrValue get_branch_condition(LLVMBasicBlockRef block) {
  IrValue terminator = LLVMGetBasicBlockTerminator(block);
  return LLVMIsABranchInst(terminator) && LLVMIsConditional(terminator)
             ? LLVMGetCondition(terminator)
             : nullptr;
}

// Whether the loop's condition is `x < CONSTANT` or `x <= CONSTANT`.
bool has_constant_upper_bound(LLVMBasicBlockRef header) {
  IrValue condition = get_branch_condition(header);
  return condition != nullptr && LLVMIsAICmpInst(condition) &&
         LLVMIsAConstantInt(LLVMGetOperand(condition, 1)) &&
         std::ranges::contains(std::array{LLVMIntSLT, LLVMIntULT, LLVMIntSLE, LLVMIntULE},
                               LLVMGetICmpPredicate(condition));
}

// N if `value` is `x % N` or `x & (N - 1)`, and otherwise 0.
std::int64_t get_modulus(IrValue value) {
  const LLVMOpcode opcode = get_opcode(value);
  if (opcode != LLVMSRem && opcode != LLVMURem && opcode != LLVMAnd) {
    return 0;
  }
  const std::uint64_t modulus =
      get_constant_integer(LLVMGetOperand(value, 1)).value_or(0) + (opcode == LLVMAnd ? 1 : 0);
  return modulus > 1 && modulus <= INT32_MAX && (opcode != LLVMAnd || std::has_single_bit(modulus))
             ? static_cast<std::int64_t>(modulus)
             : 0;
}

std::vector<LLVMBasicBlockRef> get_successors(LLVMBasicBlockRef block) {
  IrValue terminator = LLVMGetBasicBlockTerminator(block);
  std::vector<LLVMBasicBlockRef> successors(LLVMGetNumSuccessors(terminator));
  for (unsigned index = 0; index < successors.size(); ++index) {
    successors[index] = LLVMGetSuccessor(terminator, index);
  }
  return successors;
}

}  // namespace

CoverageCounters::CoverageCounters(IrModule host_module)
    : host_module_(host_module),
      placeholder_(LLVMAddGlobal(host_module, get_integer_type(64), "")) {}

std::size_t CoverageCounters::allocate_counters(std::size_t count) {
  return std::exchange(metadata_.counter_count, metadata_.counter_count + count);
}

CoverageMetadata CoverageCounters::define_array() {
  IrType type = LLVMArrayType2(get_integer_type(64), metadata_.counter_count);
  IrValue array = LLVMAddGlobal(host_module_, type, "clstrict_coverage_counters");
  LLVMSetInitializer(array, LLVMConstNull(type));
  LLVMSetVisibility(array, LLVMProtectedVisibility);
  LLVMReplaceAllUsesWith(placeholder_, array);
  LLVMDeleteGlobal(placeholder_);
  return std::move(metadata_);
}

// clang emits a loop's blocks contiguously, from its header to the source of its last back edge.
CoverageInstrumenter::CoverageInstrumenter(CoverageCounters& counters, const IrBuilder& builder,
                                           IrValue function, ValueLowering lower_value)
    : counters_(counters), builder_(builder), lower_value_(std::move(lower_value)) {
  const auto blocks = collect_list(LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock);
  std::map<std::size_t, std::size_t> last_index_by_header;
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    block_indices_[blocks[index]] = index;
    for (auto* successor : get_successors(blocks[index])) {
      if (block_indices_.contains(successor)) {
        last_index_by_header[block_indices_.at(successor)] = index;
      }
    }
  }
  for (const auto& [first, last] : last_index_by_header) {
    const auto body = std::span(blocks).subspan(first, last - first + 1);
    const bool synchronizes = contains_instruction(body, is_synchronization);
    if (!synchronizes && has_constant_upper_bound(blocks[first])) {
      fixed_loop_headers_.insert(blocks[first]);
    } else {
      loops_[blocks[first]] = {
          .iteration_counter = LLVMBuildAlloca(builder_, get_integer_type(64), ""),
          .is_cooperative = synchronizes || contains_instruction(body, is_local_store)};
    }
  }
}

IrValue CoverageInstrumenter::get_counter_address(std::size_t index) const {
  return builder_.create_element_pointer(get_integer_type(64), counters_.get_array_address(),
                                         make_integer(64, index));
}

void CoverageInstrumenter::instrument_block(LLVMBasicBlockRef block) {
  emit_cost(block);
  const std::size_t condition_index = counters_.get_metadata().conditions.size();
  if (!fixed_loop_headers_.contains(block)) {
    emit_conditions(block);
  }
  if (const auto loop = loops_.find(block); loop != loops_.end()) {
    const bool has_condition = condition_index < counters_.get_metadata().conditions.size();
    emit_iteration(loop->second, has_condition ? std::optional(condition_index) : std::nullopt);
  }
  for (auto* successor : get_successors(block)) {
    if (loops_.contains(successor) && block_indices_.at(successor) > block_indices_.at(block)) {
      builder_.create_unaligned_store(make_integer(64, 0), loops_.at(successor).iteration_counter);
    }
  }
}

void CoverageInstrumenter::emit_cost(LLVMBasicBlockRef block) const {
  std::uint64_t cost = 0;
  for (IrValue instruction : get_instructions(block)) {
    cost += estimate_cost(instruction);
  }
  IrValue address = get_counter_address(kCostCounterIndex);
  IrValue total = builder_.create_unaligned_load(get_integer_type(64), address);
  builder_.create_unaligned_store(LLVMBuildAdd(builder_, total, make_integer(64, cost), ""),
                                  address);
}

// Every scalar comparison is a condition, since `a & b` and `a ? 1 : 2` have no branch. So is each
// case of a switch, and a branch on any other value.
void CoverageInstrumenter::emit_conditions(LLVMBasicBlockRef block) {
  for (IrValue instruction : get_instructions(block)) {
    if (LLVMIsACmpInst(instruction) && get_lane_count(LLVMTypeOf(instruction)) == 0) {
      emit_comparison(instruction);
    }
  }
  if (IrValue condition = get_branch_condition(block);
      condition != nullptr && !LLVMIsACmpInst(condition)) {
    emit_condition(lower_value_(condition), nullptr, nullptr, 0);
  }
  IrValue terminator = LLVMGetBasicBlockTerminator(block);
  for (unsigned index = 1;
       LLVMIsASwitchInst(terminator) && index < LLVMGetNumSuccessors(terminator); ++index) {
    IrValue selector = lower_value_(LLVMGetOperand(terminator, 0));
    IrValue label = LLVMGetSwitchCaseValue(terminator, index);
    emit_condition(LLVMBuildICmp(builder_, LLVMIntEQ, selector, label, ""), selector, label,
                   get_modulus(LLVMGetOperand(terminator, 0)));
  }
}

void CoverageInstrumenter::emit_comparison(IrValue comparison) {
  if (LLVMIsAFCmpInst(comparison)) {
    return emit_condition(lower_value_(comparison), nullptr, nullptr, 0);
  }
  IrValue left = LLVMGetOperand(comparison, 0);
  IrValue right = LLVMGetOperand(comparison, 1);
  emit_condition(lower_value_(comparison), lower_value_(left), lower_value_(right),
                 std::max(get_modulus(left), get_modulus(right)));
}

// `left` and `right` are integers or pointers, or both null.
void CoverageInstrumenter::emit_condition(IrValue outcome, IrValue left, IrValue right,
                                          std::int64_t modulus) {
  const std::size_t first_index = counters_.allocate_counters(2 * kCountersPerOutcome);
  counters_.get_metadata().conditions.push_back(
      {.first_counter_index = first_index, .modulus = modulus});
  IrType counter_type = get_integer_type(64);
  IrValue first_address =
      LLVMBuildSelect(builder_, outcome, get_counter_address(first_index + kCountersPerOutcome),
                      get_counter_address(first_index), "");
  const auto store_counter = [&](OutcomeCounter counter, IrValue value) {
    builder_.create_unaligned_store(
        LLVMTypeOf(value) == get_pointer_type()
            ? LLVMBuildPtrToInt(builder_, value, counter_type, "")
            : LLVMBuildIntCast2(builder_, value, counter_type, /*IsSigned=*/1, ""),
        builder_.create_element_pointer(counter_type, first_address,
                                        make_integer(64, std::to_underlying(counter))));
  };
  store_counter(OutcomeCounter::is_reached, make_integer(64, 1));
  if (left != nullptr) {
    store_counter(OutcomeCounter::left_operand, left);
    store_counter(OutcomeCounter::right_operand, right);
  }
}

// The trip counter holds the maximum of the header's executions per entry into the loop.
void CoverageInstrumenter::emit_iteration(const CountedLoop& loop,
                                          std::optional<std::size_t> condition_index) {
  const std::size_t counter_index = counters_.allocate_counters(1);
  counters_.get_metadata().loops.push_back({.trip_counter_index = counter_index,
                                            .condition_index = condition_index,
                                            .is_cooperative = loop.is_cooperative});
  IrType counter_type = get_integer_type(64);
  IrValue count =
      LLVMBuildAdd(builder_, builder_.create_unaligned_load(counter_type, loop.iteration_counter),
                   make_integer(64, 1), "");
  builder_.create_unaligned_store(count, loop.iteration_counter);
  IrValue address = get_counter_address(counter_index);
  IrValue max_count = builder_.create_unaligned_load(counter_type, address);
  IrValue is_larger = LLVMBuildICmp(builder_, LLVMIntUGT, count, max_count, "");
  builder_.create_unaligned_store(LLVMBuildSelect(builder_, is_larger, count, max_count, ""),
                                  address);
}

}  // namespace clstrict
