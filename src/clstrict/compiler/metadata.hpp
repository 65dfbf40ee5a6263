// What the instrumenter process returns to the library. get_fields() lists each type's members for
// serialization.hpp.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "compiler/coverage_metadata.hpp"
#include "compiler/vendor_call.hpp"
#include "records.hpp"

namespace clstrict {

// OpenCL's address spaces, as SPIR numbers them.
enum class AddressSpace : std::uint8_t { private_, global, constant, local };

// The alignment of a buffer, and of whatever else is aligned for every type.
inline constexpr std::uint32_t kMaxAlignment = 1U << 31;

struct KernelParameter {
  enum class ParameterKind : std::uint8_t { by_value, structure, buffer, local, image, sampler };
  ParameterKind kind;
  AddressSpace address_space;
  std::size_t size;  // of a scalar, a vector or a struct
  std::string name;
  std::string type;         // as written in the source
  std::string qualifiers;   // const, restrict, volatile
  std::string access;       // read_only, write_only, read_write or none
  std::uint32_t alignment;  // of the memory of a local argument
};

// What a host can query about a kernel without launching it.
struct KernelSignature {
  std::string name;
  SourceLine line;
  std::vector<KernelParameter> parameters;
  std::array<std::size_t, 3> required_group_size{};  // zeros if the kernel requires none
  std::size_t required_sub_group_size = 0;
  std::size_t local_bytes = 0;  // of the kernel's own __local variables
  bool needs_uniform_groups = true;
};

// The variable at index v is segment v + 1.
struct VariableMetadata {
  std::string name;
  AddressSpace address_space;
  std::size_t size;
  bool is_non_escaping = false;  // stays on the host stack, and has a segment only for diagnostics
  std::uint32_t alignment = kMaxAlignment;  // that its type or its attribute promises
};

// What the runtime needs to launch an instrumented kernel.
struct KernelMetadata {
  CoverageMetadata coverage;
  std::vector<VariableMetadata> variables;
  std::vector<VendorCall> vendor_calls;  // by the index that clstrict_run_routine() gets
  std::vector<SourceLine> lines{1};      // by the low half of a location id; index 0 is no line
  std::vector<std::vector<std::size_t>> block_lines;  // each basic block's indices into `lines`
  std::size_t stack_bytes = 0;                        // an upper bound, however calls are inlined
  bool has_sub_group_barriers = false;
  bool has_atomics = false;
};

struct InstrumentedKernel {
  std::optional<Diagnostic> error;  // if set, the other members are empty
  KernelMetadata metadata;
  // Exports clstrict_entry(arguments), one byte for each basic block in clstrict_covered_blocks,
  // and clstrict_constant_V with the initial value of each variable V in constant or global memory.
  std::string bitcode;
};

inline auto get_fields(SourceLine& self) {
  return std::tie(self.file, self.number);
}

inline auto get_fields(Diagnostic& self) {
  return std::tie(self.kind, self.message, self.line);
}

inline auto get_fields(KernelParameter& self) {
  return std::tie(self.kind, self.address_space, self.size, self.name, self.type, self.qualifiers,
                  self.access, self.alignment);
}

inline auto get_fields(KernelSignature& self) {
  return std::tie(self.name, self.line, self.parameters, self.required_group_size,
                  self.required_sub_group_size, self.local_bytes, self.needs_uniform_groups);
}

inline auto get_fields(VariableMetadata& self) {
  return std::tie(self.name, self.address_space, self.size, self.is_non_escaping, self.alignment);
}

inline auto get_fields(KernelMetadata& self) {
  return std::tie(self.coverage, self.variables, self.vendor_calls, self.lines, self.block_lines,
                  self.stack_bytes, self.has_sub_group_barriers, self.has_atomics);
}

inline auto get_fields(InstrumentedKernel& self) {
  return std::tie(self.error, self.metadata, self.bitcode);
}

}  // namespace clstrict
