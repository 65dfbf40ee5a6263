#include "compiler/instrumenter/memory_instrumenter.hpp"

#include <algorithm>
#include <array>

namespace clstrict {

IrValue MemoryInstrumenter::get_access_size(IrType type) const {
  return make_integer(64, get_store_size(program_, type));
}

void MemoryInstrumenter::emit_stack_check(IrValue location_id, const CheckedPointer& pointer,
                                          IrValue size, bool is_write) const {
  if (pointer.alignment > pointer.variable_alignment) {
    builder_.create_runtime_call("clstrict_check_alignment",
                                 {location_id, pointer.tagged_address, size,
                                  make_integer(64, pointer.alignment), make_integer(32, is_write)});
  }
  if (pointer.tagged_address == pointer.variable_start &&
      get_constant_integer(size).value_or(UINT64_MAX) <= pointer.variable_size) {
    return;
  }
  builder_.create_runtime_call(
      "check_stack_access",
      {location_id, pointer.tagged_address, size, make_integer(64, pointer.alignment),
       make_integer(32, is_write), LLVMConstPtrToInt(pointer.variable_start, get_integer_type(64)),
       make_integer(64, pointer.variable_size)});
}

IrValue MemoryInstrumenter::emit_read_check(IrValue location_id, const CheckedPointer& pointer,
                                            IrValue size, bool is_volatile) const {
  if (pointer.stack_address != nullptr) {
    emit_stack_check(location_id, pointer, size, false);
    return pointer.stack_address;
  }
  return builder_.create_runtime_call(
      is_volatile ? "clstrict_read_volatile" : "clstrict_read",
      {location_id, pointer.tagged_address, size, make_integer(64, pointer.alignment)});
}

void MemoryInstrumenter::emit_runtime_write(IrValue location_id, const CheckedPointer& pointer,
                                            IrValue size, IrValue source_address) const {
  builder_.create_runtime_call("clstrict_write",
                               {location_id, pointer.tagged_address, size,
                                make_integer(64, pointer.alignment), source_address});
}

IrValue MemoryInstrumenter::emit_load(IrValue location_id, IrType type,
                                      const CheckedPointer& pointer, bool is_volatile) const {
  return builder_.create_unaligned_load(
      type, emit_read_check(location_id, pointer, get_access_size(type), is_volatile));
}

void MemoryInstrumenter::emit_store(IrValue location_id, IrValue value,
                                    const CheckedPointer& pointer) const {
  IrValue size = get_access_size(LLVMTypeOf(value));
  if (pointer.stack_address != nullptr) {
    emit_stack_check(location_id, pointer, size, true);
    return builder_.create_unaligned_store(value, pointer.stack_address);
  }
  builder_.create_unaligned_store(value, store_buffer_);
  IrType type = LLVMTypeOf(value);
  IrType lane_type = get_lane_count(type) > 0 ? LLVMGetElementType(type) : type;
  if (pointer.may_be_global &&
      std::ranges::contains(std::array{LLVMHalfTypeKind, LLVMFloatTypeKind, LLVMDoubleTypeKind},
                            LLVMGetTypeKind(lane_type))) {
    builder_.create_runtime_call(
        "clstrict_write_floats",
        {location_id, pointer.tagged_address, size, make_integer(64, pointer.alignment),
         store_buffer_, get_access_size(lane_type)});
  } else {
    emit_runtime_write(location_id, pointer, size, store_buffer_);
  }
}

void MemoryInstrumenter::emit_memset(IrValue location_id, const CheckedPointer& pointer,
                                     IrValue byte, IrValue size) const {
  if (pointer.stack_address != nullptr) {
    emit_stack_check(location_id, pointer, size, true);
    LLVMBuildMemSet(builder_, pointer.stack_address, byte, size, 1);
  } else {
    builder_.create_runtime_call(
        "clstrict_memset",
        {location_id, pointer.tagged_address, size, make_integer(64, pointer.alignment),
         LLVMBuildZExt(builder_, byte, get_integer_type(32), "")});
  }
}

void MemoryInstrumenter::emit_memmove(IrValue location_id, const CheckedPointer& destination,
                                      const CheckedPointer& source, IrValue size) const {
  IrValue source_address = emit_read_check(location_id, source, size, false);
  if (destination.stack_address != nullptr) {
    emit_stack_check(location_id, destination, size, true);
    LLVMBuildMemMove(builder_, destination.stack_address, 1, source_address, 1, size);
  } else {
    emit_runtime_write(location_id, destination, size, source_address);
  }
}

void MemoryInstrumenter::emit_alignment_check(IrValue location_id, IrType vector_type,
                                              const CheckedPointer& pointer, bool is_write) const {
  builder_.create_runtime_call("clstrict_check_alignment",
                               {location_id, pointer.tagged_address, get_access_size(vector_type),
                                make_integer(64, pointer.alignment), make_integer(32, is_write)});
}

CheckedPointer MemoryInstrumenter::emit_lane_pointer(IrType vector_type,
                                                     const CheckedPointer& pointer,
                                                     IrValue lane) const {
  return {.tagged_address = builder_.create_element_pointer(LLVMGetElementType(vector_type),
                                                            pointer.tagged_address, lane),
          .may_be_global = pointer.may_be_global};
}

}  // namespace clstrict
