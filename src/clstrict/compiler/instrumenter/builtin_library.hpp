// Overload resolution for the built-in functions of builtins/. They have one overload for all
// address spaces, and most have only scalar overloads: see builtins/common.cl.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "compiler/instrumenter/llvm_api.hpp"

namespace clstrict {

// The unqualified name in a symbol: "mad" in "_Z3madfff".
std::string_view get_unmangled_name(std::string_view symbol);

// The embedded bitcode of builtins/. Each function's body is read on demand.
IrModule load_builtin_module();

struct BuiltinOverload {
  IrValue function;       // null if there is none
  bool is_per_lane;       // `function` is the scalar overload, and the call has vectors
  std::string signature;  // of the call, such as "mad(float, float, float)"
};

class BuiltinLibrary {
 public:
  explicit BuiltinLibrary(IrModule builtins);

  BuiltinOverload resolve_overload(IrValue declaration) const;

 private:
  IrValue find_definition(std::string_view name, const std::string& parameter_list) const;

  std::unordered_multimap<std::string_view, IrValue> definitions_;  // by unmangled name
};

}  // namespace clstrict
