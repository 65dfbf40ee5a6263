// Emits the checked memory accesses of one host function. An access calls the runtime, unless it is
// to a non-escaping variable. That stays on the host stack and has inline bounds checks, so LLVM
// can still keep a work-item's accumulators in registers.
#pragma once

#include <cstdint>

#include "compiler/instrumenter/llvm_api.hpp"

namespace clstrict {

// A pointer operand of the host function.
struct CheckedPointer {
  IrValue tagged_address;  // see addresses.hpp
  // The next four members are set only for a pointer into a non-escaping variable.
  IrValue stack_address = nullptr;
  IrValue variable_start = nullptr;  // a tagged address
  std::uint64_t variable_size = 0;
  std::uint64_t variable_alignment = 0;
  std::uint64_t alignment = 1;  // that the access requires
  bool may_be_global = false;
};

class MemoryInstrumenter {
 public:
  // `store_buffer` is an alloca for the widest store. The runtime reads the new value from there,
  // to compare it with the old one.
  MemoryInstrumenter(const IrBuilder& builder, IrModule program, IrValue store_buffer)
      : builder_(builder), program_(program), store_buffer_(store_buffer) {}

  IrValue get_store_buffer() const { return store_buffer_; }

  IrValue emit_load(IrValue location_id, IrType type, const CheckedPointer& pointer,
                    bool is_volatile) const;
  void emit_store(IrValue location_id, IrValue value, const CheckedPointer& pointer) const;
  void emit_memset(IrValue location_id, const CheckedPointer& pointer, IrValue byte,
                   IrValue size) const;
  void emit_memmove(IrValue location_id, const CheckedPointer& destination,
                    const CheckedPointer& source, IrValue size) const;
  // An access to some lanes of a vector still requires the alignment of the full vector.
  void emit_alignment_check(IrValue location_id, IrType vector_type, const CheckedPointer& pointer,
                            bool is_write) const;
  // `pointer` must not point into a non-escaping variable.
  CheckedPointer emit_lane_pointer(IrType vector_type, const CheckedPointer& pointer,
                                   IrValue lane) const;

 private:
  IrValue get_access_size(IrType type) const;
  void emit_stack_check(IrValue location_id, const CheckedPointer& pointer, IrValue size,
                        bool is_write) const;
  // Returns the host address to read from.
  IrValue emit_read_check(IrValue location_id, const CheckedPointer& pointer, IrValue size,
                          bool is_volatile) const;
  void emit_runtime_write(IrValue location_id, const CheckedPointer& pointer, IrValue size,
                          IrValue source_address) const;

  const IrBuilder& builder_;
  IrModule program_;  // for its data layout
  IrValue store_buffer_;
};

}  // namespace clstrict
