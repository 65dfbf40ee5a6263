// Compiles OpenCL C to unoptimised LLVM bitcode, which keeps every memory access of the source. The
// target is SPIR, whose IR keeps the address spaces and has no host calling convention.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/metadata.hpp"
#include "opencl.hpp"
#include "profiles.hpp"

namespace clstrict {

struct CompileResult {
  cl_int status;  // as clBuildProgram returns it
  std::string bitcode;
  std::string log;
};

CompileResult compile_program(std::string_view source, std::string_view options,
                              const GpuProfile& profile);

std::vector<KernelSignature> read_kernel_signatures(std::string_view bitcode);

}  // namespace clstrict
