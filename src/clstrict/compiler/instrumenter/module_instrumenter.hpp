// Builds the host module for one kernel, from the kernel and the program functions and built-ins
// that it calls. Nothing is copied from the SPIR modules: each instruction is translated or
// rejected, so no memory access can remain uninstrumented.
//
// Each function gains a first parameter, the location id. Its low half is the index of the current
// source line, so that a built-in reports its caller's line. Its high half is a hash of the call
// stack, so that two work-items wait at the same barrier only if their call stacks are equal.
#pragma once

#include <map>
#include <set>
#include <string>

#include "compiler/instrumenter/builtin_library.hpp"
#include "compiler/instrumenter/coverage_instrumenter.hpp"
#include "compiler/instrumenter/llvm_api.hpp"
#include "compiler/metadata.hpp"

namespace clstrict {

// Throws the Diagnostic for a construct, such as "the intrinsic llvm.trap", that cannot be
// instrumented.
[[noreturn]] void reject_construct(std::string_view construct, const SourceLine& line);

// A function of the host module.
struct ResolvedCallee {
  IrValue function;
  bool has_location_parameter = true;
  std::size_t stack_bytes = 0;  // including those of its callees
};

class ModuleInstrumenter {
 public:
  // `builtins` may be loaded lazily.
  ModuleInstrumenter(IrModule program, IrModule builtins);

  // Throws a Diagnostic if the kernel cannot run. Call it once.
  InstrumentedKernel instrument_kernel(const std::string& name);

  // The remaining functions are for instrument_function().

  IrModule get_host_module() const { return host_module_; }
  bool is_builtin(IrValue function) const { return LLVMGetGlobalParent(function) != program_; }
  std::size_t get_line_index(const SourceLine& line);
  // Adds a basic block to the coverage map, and returns its index.
  std::size_t add_block();
  void add_block_line(std::size_t block_index, const SourceLine& line);
  IrValue get_coverage_flag(std::size_t block_index) const;
  CoverageCounters& get_coverage_counters() { return coverage_counters_; }
  // Returns the segment-tagged address of the new variable.
  IrValue add_variable(VariableMetadata variable);
  // Returns the index of the call's routine.
  std::size_t add_vendor_call(const VendorCall& call);
  // Global variables become segment-tagged addresses.
  IrValue lower_constant(IrValue constant, const SourceLine& line);
  // Adds the host's counterpart of `function` at the first call.
  ResolvedCallee resolve_callee(IrValue function, const SourceLine& call_line);

 private:
  ResolvedCallee define_function(IrValue function, const SourceLine& call_line);
  ResolvedCallee resolve_declaration(IrValue declaration, const SourceLine& call_line);
  ResolvedCallee declare_external(IrValue declaration, bool has_location_parameter);
  IrValue add_internal_function(IrValue function);
  IrValue lower_global(IrValue global, const SourceLine& line);
  void add_entry_point(IrValue kernel);
  void define_coverage_flags();

  IrModule program_;
  BuiltinLibrary builtins_;
  IrModule host_module_;
  IrBuilder builder_;
  IrValue coverage_placeholder_;  // replaced once the number of blocks is known
  CoverageCounters coverage_counters_{host_module_};
  KernelMetadata metadata_;
  std::map<SourceLine, std::size_t> line_indices_;
  std::map<IrValue, IrValue> global_addresses_;
  std::map<IrValue, ResolvedCallee> callees_;
  std::set<IrValue> call_stack_;
};

}  // namespace clstrict
