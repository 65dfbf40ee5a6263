// clstrict-instrument, the only part of the strict device that links LLVM. It is a separate process
// because the host may load a driver with another version of LLVM. It reads a program's bitcode
// from standard input, and writes a ProgramSummary or an InstrumentedKernel to standard output.
#include <llvm-c/BitReader.h>

#include <cstdio>
#include <stdexcept>

#include "compiler/instrumenter/module_instrumenter.hpp"
#include "compiler/instrumenter/signatures.hpp"
#include "compiler/instrumenter/type_alignments.hpp"
#include "compiler/instrumenter/vendor_calls.hpp"
#include "compiler/program_summary.hpp"
#include "compiler/serialization.hpp"

namespace clstrict {
namespace {

constexpr const char* kUsage = "usage: clstrict-instrument (summary | kernel NAME) <BITCODE";

IrModule read_program() {
  LLVMMemoryBufferRef buffer = nullptr;
  if (char* error = nullptr; LLVMCreateMemoryBufferWithSTDIN(&buffer, &error)) {
    throw std::runtime_error(concat_strings({"cannot read standard input: ", error}));
  }
  IrModule module = nullptr;
  if (LLVMParseBitcodeInContext2(get_context(), buffer, &module)) {
    throw std::runtime_error("standard input is not LLVM bitcode");
  }
  return module;
}

std::string run_command(const std::vector<std::string>& command) {
  if (command.size() == 1 && command[0] == "summary") {
    IrModule module = read_program();
    return serialize_value(ProgramSummary{read_signatures(module), has_ambiguous_alignment(module),
                                          has_inline_ptx(module)});
  }
  if (command.size() != 2 || command[0] != "kernel") {
    throw std::runtime_error(kUsage);
  }
  try {
    return serialize_value(
        ModuleInstrumenter(read_program(), load_builtin_module()).instrument_kernel(command[1]));
  } catch (const Diagnostic& error) {
    return serialize_value(InstrumentedKernel{error, {}, {}});
  }
}

void write_output(const std::string& bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() ||
      std::fflush(stdout) != 0) {
    throw std::runtime_error(
        concat_strings({"cannot write to standard output: ", std::strerror(errno)}));
  }
}

}  // namespace
}  // namespace clstrict

int main(int argc, char** argv) {
  try {
    clstrict::write_output(clstrict::run_command({argv + 1, argv + argc}));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
