#include "compiler/instrumenter/builtin_library.hpp"

#include <cxxabi.h>
#include <llvm-c/BitReader.h>

#include <cstdlib>
#include <stdexcept>

#include "string_utils.hpp"

// builtin_bitcode.cpp defines these.
extern "C" const char clstrict_builtin_bitcode[];
extern "C" const std::uint64_t clstrict_builtin_bitcode_size;

namespace clstrict {
namespace {

// Such as "(unsigned long, float __vector(4)*)", without pointee qualifiers or address spaces.
std::string demangle_parameter_list(IrValue function) {
  const std::string symbol(get_name(function));
  char* demangled = symbol.starts_with("_Z")
                        ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                        : nullptr;
  std::string list =
      demangled != nullptr ? concat_strings({"(", get_suffix_after(demangled, "(")}) : "";
  std::free(demangled);
  for (const char* qualifier : {" const", " volatile", " AS1", " AS2", " AS3", " AS4"}) {
    list = remove_substring(list, qualifier);
  }
  return list;
}

}  // namespace

std::string_view get_unmangled_name(std::string_view symbol) {
  const std::size_t start = symbol.find_first_not_of("0123456789", 2);
  return symbol.starts_with("_Z") && start != std::string_view::npos
             ? symbol.substr(start, parse_leading_integer(symbol.substr(2)))
             : symbol;
}

IrModule load_builtin_module() {
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(
      clstrict_builtin_bitcode, clstrict_builtin_bitcode_size, "builtins", 0);
  IrModule module = nullptr;
  if (LLVMGetBitcodeModuleInContext2(get_context(), buffer, &module)) {
    throw std::runtime_error("the embedded built-in functions are not LLVM bitcode");
  }
  return module;
}

BuiltinLibrary::BuiltinLibrary(IrModule builtins) {
  for (IrValue function : collect_list(LLVMGetFirstFunction(builtins), LLVMGetNextFunction)) {
    if (!LLVMIsDeclaration(function)) {
      definitions_.emplace(get_unmangled_name(get_name(function)), function);
    }
  }
}

IrValue BuiltinLibrary::find_definition(std::string_view name,
                                        const std::string& parameter_list) const {
  for (auto [entry, end] = definitions_.equal_range(name); entry != end; ++entry) {
    if (demangle_parameter_list(entry->second) == parameter_list) {
      return entry->second;
    }
  }
  return nullptr;
}

BuiltinOverload BuiltinLibrary::resolve_overload(IrValue declaration) const {
  std::string name(get_unmangled_name(get_name(declaration)));
  std::string parameter_list = demangle_parameter_list(declaration);
  const std::string signature = name + parameter_list;
  IrValue exact_match = find_definition(name, parameter_list);
  if (exact_match != nullptr || contains_substring(parameter_list, "*") ||
      get_lane_count(LLVMGetReturnType(LLVMGlobalGetValueType(declaration))) == 0) {
    return {exact_match, false, signature};
  }
  for (const int lane_count : {2, 3, 4, 8, 16}) {
    parameter_list =
        remove_substring(parameter_list, concat_strings({" __vector(", lane_count, ")"}));
  }
  if (name.starts_with("convert_")) {
    std::erase_if(name, [](char character) { return character >= '0' && character <= '9'; });
  }
  IrValue lane_overload = find_definition("lane_" + name, parameter_list);
  return {lane_overload != nullptr ? lane_overload : find_definition(name, parameter_list), true,
          signature};
}

}  // namespace clstrict
