#include "compiler/instrumenter/function_instrumenter.hpp"

#include "addresses.hpp"
#include "compiler/instrumenter/coverage_instrumenter.hpp"
#include "compiler/instrumenter/function_analysis.hpp"
#include "compiler/instrumenter/lowering.hpp"
#include "compiler/instrumenter/memory_instrumenter.hpp"
#include "compiler/instrumenter/subscripts.hpp"
#include "compiler/instrumenter/type_alignments.hpp"
#include "compiler/instrumenter/vector_accesses.hpp"
#include "compiler/instrumenter/vendor_calls.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

// FNV's prime, for the hash of the call stack. Any large odd number would do.
constexpr std::uint64_t kCallStackHashMultiplier = 16777619;
constexpr unsigned kStoreBufferAlignment = 32;

// These intrinsics are only hints for an optimizer, and are dropped.
constexpr std::string_view kHintIntrinsics = "assume prefetch";

class FunctionInstrumenter {
 public:
  FunctionInstrumenter(ModuleInstrumenter& module, IrValue function, IrValue host_function)
      : module_(module),
        function_(function),
        host_function_(host_function),
        source_module_(LLVMGetGlobalParent(function)),
        is_builtin_(module.is_builtin(function)),
        analysis_(function),
        alignments_(function),
        builder_(module.get_host_module()),
        line_(get_source_line(function)),
        memory_(builder_, source_module_, create_entry_block()) {}

  std::size_t instrument_body() {
    const auto blocks = collect_list(LLVMGetFirstBasicBlock(function_), LLVMGetNextBasicBlock);
    for (auto* block : blocks) {
      host_blocks_[block] = block == blocks.front()
                                ? LLVMGetEntryBasicBlock(host_function_)
                                : LLVMAppendBasicBlockInContext(get_context(), host_function_, "");
    }
    if (!is_builtin_) {
      coverage_.emplace(module_.get_coverage_counters(), builder_, function_,
                        [this](IrValue value) { return lower_value(value); });
      stack_bytes_ += coverage_->get_stack_bytes();
    }
    bind_parameters();
    for (auto* block : blocks) {
      instrument_block(block);
    }
    for (IrValue phi : phis_) {
      for (unsigned index = 0; index < LLVMCountIncoming(phi); ++index) {
        IrValue value = lower_value(LLVMGetIncomingValue(phi, index));
        LLVMAddIncoming(host_values_.at(phi), &value,
                        &host_blocks_.at(LLVMGetIncomingBlock(phi, index)), 1);
      }
    }
    return stack_bytes_;
  }

 private:
  // Returns the store buffer.
  IrValue create_entry_block() {
    builder_.start_function(host_function_);
    IrValue caller_hash = LLVMBuildAnd(builder_, LLVMGetParam(host_function_, 0),
                                       make_integer(64, ~std::uint64_t{0} << 32), "");
    call_stack_hash_ =
        LLVMBuildMul(builder_, caller_hash, make_integer(64, kCallStackHashMultiplier), "");
    return emit_alloca(LLVMArrayType2(get_integer_type(8), analysis_.max_store_size),
                       kStoreBufferAlignment);
  }

  IrValue emit_alloca(IrType type, unsigned alignment) {
    IrValue address = LLVMBuildAlloca(builder_, lower_type(type), "");
    LLVMSetAlignment(address, alignment);
    stack_bytes_ += get_allocation_size(source_module_, type) + alignment;
    return address;
  }

  // A byval struct arrives as a pointer to the caller's struct, which the callee copies.
  void bind_parameters() {
    for (unsigned index = 0; index < LLVMCountParams(function_); ++index) {
      IrValue parameter = LLVMGetParam(function_, index);
      IrValue argument = LLVMGetParam(host_function_, index + 1);
      if (IrType type = get_byval_type(function_, index)) {
        allocate_variable(parameter, type,
                          get_alignment_value(LLVMGetEnumAttributeAtIndex(
                              function_, index + 1, get_attribute_kind("align"))));
        memory_.emit_memmove(get_location_id(), lower_pointer(parameter, 1), {argument},
                             make_integer(64, get_allocation_size(source_module_, type)));
      } else {
        host_values_[parameter] = argument;
      }
    }
  }

  IrValue get_location_id() {
    return is_builtin_ ? LLVMGetParam(host_function_, 0)
                       : make_integer(64, module_.get_line_index(line_));
  }

  // The location id that a callee receives, which also identifies this call site.
  IrValue emit_call_site_id() {
    if (is_builtin_) {
      return get_location_id();
    }
    const std::uint64_t call_site = (++call_count_ << 32) + module_.get_line_index(line_);
    return LLVMBuildAdd(builder_, call_stack_hash_, make_integer(64, call_site), "");
  }

  // A pointer becomes its tagged address.
  IrValue lower_value(IrValue value) {
    return LLVMIsAInstruction(value) || LLVMIsAArgument(value)
               ? host_values_.at(value)
               : module_.lower_constant(value, line_);
  }

  std::vector<IrValue> lower_operands(IrValue instruction) {
    std::vector<IrValue> operands = get_operands(instruction);
    for (IrValue& operand : operands) {
      operand = lower_value(operand);
    }
    return operands;
  }

  CheckedPointer lower_pointer(IrValue pointer, std::uint64_t alignment) {
    const auto entry = stack_pointers_.find(pointer);
    CheckedPointer checked =
        entry != stack_pointers_.end() ? entry->second : CheckedPointer{lower_value(pointer)};
    checked.alignment = alignment;
    const auto address_space =
        static_cast<AddressSpace>(LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)));
    checked.may_be_global =
        address_space != AddressSpace::private_ && address_space != AddressSpace::local;
    return checked;
  }

  // The pointer operand of a load or a store.
  CheckedPointer lower_address(IrValue access) {
    if (LLVMGetOrdering(access) != LLVMAtomicOrderingNotAtomic) {
      reject_instruction(access);
    }
    return lower_pointer(get_pointer_operand(access), alignments_.get_access_alignment(access));
  }

  void emit_index_check(IrValue index, std::uint64_t length, IrValue array_pointer) {
    builder_.create_runtime_call(
        "check_index", {get_location_id(), LLVMBuildSExt(builder_, index, get_integer_type(64), ""),
                        make_integer(64, length), array_pointer});
  }

  void emit_subscript_checks(IrValue pointer, std::uint64_t size) {
    for (const auto& [index, length] : find_subscripts(source_module_, pointer, size)) {
      if (!is_builtin_ && get_constant_integer(index).value_or(UINT64_MAX) >= length) {
        emit_index_check(lower_value(index), length, lower_value(pointer));
      }
    }
  }

  [[noreturn]] void reject_instruction(IrValue instruction) const {
    const std::string_view text = get_prefix_before(LLVMPrintValueToString(instruction), ", !");
    reject_construct(
        concat_strings({"the instruction `", text.substr(text.find_first_not_of(' ')), "`"}),
        line_);
  }

  void instrument_block(LLVMBasicBlockRef block) {
    LLVMPositionBuilderAtEnd(builder_, host_blocks_.at(block));
    std::optional<std::size_t> block_index;
    for (IrValue instruction : get_instructions(block)) {
      const SourceLine line = get_source_line(instruction);
      line_ = line.number > 0 ? line : line_;
      // Phis must come first in their block.
      if (!is_builtin_ && !LLVMIsAPHINode(instruction)) {
        block_index = block_index ? *block_index : emit_block_entry(block);
        if (line.number > 0) {
          module_.add_block_line(*block_index, line);
        }
      }
      for (auto [entry, end] = analysis_.scope_entries.equal_range(instruction); entry != end;
           ++entry) {
        poison_variable(entry->second);
      }
      if (coverage_ && LLVMIsATerminatorInst(instruction)) {
        coverage_->instrument_block(block);
      }
      host_values_[instruction] = instrument_instruction(instruction);
    }
  }

  // Returns the block's index in the coverage map.
  std::size_t emit_block_entry(LLVMBasicBlockRef block) {
    const std::size_t block_index = module_.add_block();
    builder_.create_unaligned_store(make_integer(8, 1), module_.get_coverage_flag(block_index));
    if (analysis_.loop_headers.contains(block)) {
      builder_.create_runtime_call("count_loop_iteration", {get_location_id()});
    }
    return block_index;
  }

  // Returns the instruction's result, if it has one.
  IrValue instrument_instruction(IrValue instruction) {
    switch (LLVMGetInstructionOpcode(instruction)) {
      case LLVMAlloca: return instrument_alloca(instruction);
      case LLVMLoad: return instrument_load(instruction);
      case LLVMStore: instrument_store(instruction); return nullptr;
      case LLVMCall: return instrument_call(instruction);
      case LLVMExtractElement:
      case LLVMInsertElement: return instrument_lane_access(instruction);
      case LLVMBr: return instrument_branch(instruction);
      case LLVMSwitch: return instrument_switch(instruction);
      case LLVMRet:
        return LLVMGetNumOperands(instruction) == 0
                   ? LLVMBuildRetVoid(builder_)
                   : LLVMBuildRet(builder_, lower_value(LLVMGetOperand(instruction, 0)));
      case LLVMPHI:
        phis_.push_back(instruction);
        return LLVMBuildPhi(builder_, lower_type(LLVMTypeOf(instruction)), "");
      case LLVMIndirectBr:
      case LLVMCallBr:
      case LLVMInvoke: reject_instruction(instruction);
      default: return instrument_pure_operation(instruction);
    }
  }

  // Rejects every opcode that lower_pure_operation() does not list.
  IrValue instrument_pure_operation(IrValue instruction) {
    std::vector<IrValue> operands = lower_operands(instruction);
    IrValue result = lower_pure_operation(builder_, instruction, operands);
    if (result == nullptr) {
      reject_instruction(instruction);
    }
    if (is_pointer_derivation(instruction) &&
        stack_pointers_.contains(LLVMGetOperand(instruction, 0))) {
      CheckedPointer pointer = stack_pointers_.at(LLVMGetOperand(instruction, 0));
      operands[0] = pointer.stack_address;
      pointer.tagged_address = result;
      pointer.stack_address = lower_pure_operation(builder_, instruction, operands);
      stack_pointers_[instruction] = pointer;
    }
    return result;
  }

  // The host block that the edge to successor `index` of `terminator` leads to.
  LLVMBasicBlockRef lower_edge(IrValue terminator, unsigned index) const {
    return host_blocks_.at(LLVMGetSuccessor(terminator, index));
  }

  IrValue instrument_branch(IrValue branch) {
    return LLVMIsConditional(branch)
               ? LLVMBuildCondBr(builder_, lower_value(LLVMGetCondition(branch)),
                                 lower_edge(branch, 0), lower_edge(branch, 1))
               : LLVMBuildBr(builder_, lower_edge(branch, 0));
  }

  IrValue instrument_switch(IrValue instruction) {
    const unsigned successor_count = LLVMGetNumSuccessors(instruction);
    IrValue host_switch = LLVMBuildSwitch(builder_, lower_value(LLVMGetOperand(instruction, 0)),
                                          lower_edge(instruction, 0), successor_count - 1);
    for (unsigned index = 1; index < successor_count; ++index) {
      LLVMAddCase(host_switch, LLVMGetSwitchCaseValue(instruction, index),
                  lower_edge(instruction, index));
    }
    return host_switch;
  }

  // `variable` is an alloca or a byval parameter.
  void allocate_variable(IrValue variable, IrType type, unsigned alignment) {
    const auto name = analysis_.variable_names.find(variable);
    const std::uint64_t size = get_allocation_size(source_module_, type);
    const bool is_non_escaping = !may_escape(variable);
    const unsigned promised_alignment =
        name == analysis_.variable_names.end() ? kMaxAlignment : alignment;
    IrValue start =
        module_.add_variable({name == analysis_.variable_names.end() ? "a temporary" : name->second,
                              AddressSpace::private_, size, is_non_escaping, promised_alignment});
    host_values_[variable] = start;
    if (is_non_escaping) {
      stack_pointers_[variable] = {start, emit_alloca(type, alignment), start, size,
                                   promised_alignment};
    }
  }

  IrValue instrument_alloca(IrValue alloca) {
    if (get_constant_integer(LLVMGetOperand(alloca, 0)) != 1 ||
        LLVMGetInstructionParent(alloca) != LLVMGetEntryBasicBlock(function_)) {
      reject_instruction(alloca);
    }
    allocate_variable(alloca, LLVMGetAllocatedType(alloca), LLVMGetAlignment(alloca));
    if (!is_builtin_ && !analysis_.variable_names.contains(alloca)) {
      poison_variable(alloca);
    }
    return host_values_.at(alloca);
  }

  void poison_variable(IrValue alloca) {
    memory_.emit_memset(
        get_location_id(), lower_pointer(alloca, 1), make_integer(8, kPoison),
        make_integer(64, get_allocation_size(source_module_, LLVMGetAllocatedType(alloca))));
  }

  // Whether an access is split into the lanes that the source uses: see vector_accesses.hpp.
  static bool is_checked_per_lane(IrType type, const CheckedPointer& pointer) {
    return get_lane_count(type) > 0 && pointer.stack_address == nullptr;
  }

  IrValue emit_lane_load(IrValue load, IrValue lane) {
    IrType type = LLVMTypeOf(load);
    return memory_.emit_load(get_location_id(), LLVMGetElementType(type),
                             memory_.emit_lane_pointer(type, lower_address(load), lane),
                             LLVMGetVolatile(load));
  }

  IrValue instrument_load(IrValue load) {
    IrType type = lower_type(LLVMTypeOf(load));
    emit_subscript_checks(get_pointer_operand(load), get_store_size(source_module_, type));
    const CheckedPointer pointer = lower_address(load);
    if (!is_checked_per_lane(type, pointer) ||
        get_loaded_lanes(load).size() == get_lane_count(type)) {
      return memory_.emit_load(get_location_id(), type, pointer, LLVMGetVolatile(load));
    }
    const std::set<unsigned> lanes = get_loaded_lanes(load);
    if (!lanes.empty()) {
      memory_.emit_alignment_check(get_location_id(), type, pointer, false);
    }
    IrValue vector = LLVMConstNull(type);
    for (const unsigned lane : lanes) {
      IrValue index = make_integer(64, lane);
      vector = LLVMBuildInsertElement(builder_, vector, emit_lane_load(load, index), index, "");
    }
    return vector;
  }

  void instrument_store(IrValue store) {
    IrValue value = lower_value(LLVMGetOperand(store, 0));
    IrType type = LLVMTypeOf(value);
    emit_subscript_checks(get_pointer_operand(store), get_store_size(source_module_, type));
    const CheckedPointer pointer = lower_address(store);
    const std::vector<IrValue> lanes =
        is_checked_per_lane(type, pointer) ? get_stored_lanes(store) : std::vector<IrValue>{};
    if (lanes.empty()) {
      return memory_.emit_store(get_location_id(), value, pointer);
    }
    memory_.emit_alignment_check(get_location_id(), type, pointer, true);
    for (IrValue lane : lanes) {
      IrValue index = lower_value(lane);
      IrValue element = LLVMBuildExtractElement(builder_, value, index, "");
      memory_.emit_store(get_location_id(), element,
                         memory_.emit_lane_pointer(type, pointer, index));
    }
  }

  // A variable lane index is bounds-checked. If the vector is in memory, the lane is loaded only
  // here.
  IrValue instrument_lane_access(IrValue instruction) {
    IrValue vector = LLVMGetOperand(instruction, 0);
    IrType type = LLVMTypeOf(vector);
    IrValue lane = lower_value(get_operands(instruction).back());
    if (get_constant_integer(lane).value_or(UINT64_MAX) < get_lane_count(type) &&
        LLVMIsAConstant(get_operands(instruction).back())) {
      return instrument_pure_operation(instruction);
    }
    emit_index_check(lane, get_lane_count(type), LLVMConstNull(get_pointer_type()));
    if (LLVMIsAExtractElementInst(instruction) && LLVMIsALoadInst(vector) &&
        is_checked_per_lane(type, lower_address(vector))) {
      memory_.emit_alignment_check(get_location_id(), type, lower_address(vector), false);
      return emit_lane_load(vector, lane);
    }
    return instrument_pure_operation(instruction);
  }

  void instrument_memory_intrinsic(IrValue call) {
    const auto lower_argument = [&](unsigned index) {
      emit_subscript_checks(LLVMGetOperand(call, index),
                            get_constant_integer(LLVMGetOperand(call, 2)).value_or(UINT64_MAX));
      return lower_pointer(LLVMGetOperand(call, index),
                           alignments_.get_argument_alignment(call, index));
    };
    const CheckedPointer destination = lower_argument(0);
    IrValue size =
        LLVMBuildZExt(builder_, lower_value(LLVMGetOperand(call, 2)), get_integer_type(64), "");
    if (LLVMIsAMemSetInst(call)) {
      memory_.emit_memset(get_location_id(), destination, lower_value(LLVMGetOperand(call, 1)),
                          size);
    } else {
      memory_.emit_memmove(get_location_id(), destination, lower_argument(1), size);
    }
  }

  IrValue instrument_call(IrValue call) {
    if (is_vendor_call(call)) {
      const VendorCallInstrumenter vendor_call(call, line_);
      return vendor_call.emit_call(builder_, emit_call_site_id(),
                                   module_.add_vendor_call(vendor_call.get_description()),
                                   memory_.get_store_buffer(), lower_operands(call));
    }
    const std::string_view symbol = get_callee_name(call);
    if (symbol.empty()) {
      reject_instruction(call);
    }
    if (is_memory_intrinsic(call)) {
      instrument_memory_intrinsic(call);
      return nullptr;
    }
    if (symbol.starts_with("llvm.") &&
        has_word(kHintIntrinsics, get_prefix_before(get_suffix_after(symbol, "."), "."))) {
      return nullptr;
    }
    std::vector<IrValue> arguments = lower_operands(call);
    if (symbol == "printf") {
      return lower_printf(builder_, get_location_id(), arguments);
    }
    if (is_builtin_ && get_unmangled_name(symbol) == "get_handle") {
      return LLVMBuildPtrToInt(builder_, arguments.at(0), get_integer_type(64), "");
    }
    const ResolvedCallee callee = module_.resolve_callee(LLVMGetCalledValue(call), line_);
    stack_bytes_ += callee.stack_bytes;
    if (callee.has_location_parameter) {
      arguments.insert(arguments.begin(), emit_call_site_id());
    }
    return builder_.create_call(callee.function, std::move(arguments));
  }

  ModuleInstrumenter& module_;
  IrValue function_;
  IrValue host_function_;
  IrModule source_module_;
  const bool is_builtin_;
  const FunctionAnalysis analysis_;
  const TypeAlignments alignments_;
  const IrBuilder builder_;
  SourceLine line_;  // of the last instruction that had a debug location
  IrValue call_stack_hash_ = nullptr;
  std::uint64_t call_count_ = 0;
  std::size_t stack_bytes_ = 0;
  std::map<LLVMBasicBlockRef, LLVMBasicBlockRef> host_blocks_;
  std::map<IrValue, IrValue> host_values_;
  std::map<IrValue, CheckedPointer> stack_pointers_;  // those into non-escaping variables
  std::vector<IrValue> phis_;
  std::optional<CoverageInstrumenter> coverage_;  // none for a built-in
  const MemoryInstrumenter memory_;  // last, since its initializer uses the other members
};

}  // namespace

std::size_t instrument_function(ModuleInstrumenter& module, IrValue function,
                                IrValue host_function) {
  narrow_vec3_accesses(function);
  return FunctionInstrumenter(module, function, host_function).instrument_body();
}

}  // namespace clstrict
