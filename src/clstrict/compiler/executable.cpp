#include "compiler/executable.hpp"

#include <dlfcn.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "compiler/serialization.hpp"
#include "compiler/toolchain.hpp"
#include "string_utils.hpp"

namespace clstrict {
namespace {

// NVIDIA's limit for one work-item, which is the highest of any GPU.
constexpr std::size_t kMaxPrivateBytes = std::size_t{512} << 10;

void check_private_bytes(const KernelMetadata& metadata, const KernelSignature& kernel) {
  std::size_t total_bytes = 0;
  VariableMetadata largest{"", AddressSpace::private_, 0};
  for (const VariableMetadata& variable : metadata.variables) {
    if (variable.address_space == AddressSpace::private_) {
      total_bytes += variable.size;
      largest = variable.size > largest.size ? variable : largest;
    }
  }
  if (total_bytes > kMaxPrivateBytes) {
    throw Diagnostic{CLSTRICT_STACK_OVERFLOW,
                     concat_strings({"each work-item needs ", total_bytes,
                                     " bytes of private memory, including ", largest.size, " for ",
                                     largest.name, "; the maximum is ", kMaxPrivateBytes}),
                     kernel.line};
  }
}

// The bitcode has no names or source locations, and the sizes of variables are only in `metadata`.
std::uint64_t compute_code_digest(std::string_view bitcode, const KernelMetadata& metadata) {
  std::uint64_t digest = XXH3_64bits(bitcode.data(), bitcode.size());
  for (const VariableMetadata& variable : metadata.variables) {
    digest = XXH3_64bits_withSeed(&variable.size, sizeof variable.size, digest);
  }
  return digest;
}

constexpr std::string_view kBackEndFlags = "-O1 -fPIC -c -w -fno-crash-diagnostics -x ir -";

std::vector<std::string> get_back_end_arguments() {
  std::vector<std::string> arguments;
#ifdef __x86_64__
  // Not -march=native: machines with different processors may share a cache.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    arguments.insert(arguments.end(), {"-mavx2", "-mfma", "-mf16c"});
  }
#endif
  return arguments;
}

}  // namespace

KernelExecutable::KernelExecutable(std::string_view bitcode, const KernelSignature& kernel,
                                   GlobalVariableMap& global_variables)
    : global_variables_(global_variables), library_(nullptr, dlclose) {
  auto instrumented =
      deserialize_value<InstrumentedKernel>(run_instrumenter({"kernel", kernel.name}, bitcode));
  if (instrumented.error) {
    throw Diagnostic(*instrumented.error);
  }
  metadata_ = std::move(instrumented.metadata);
  check_private_bytes(metadata_, kernel);
  std::ranges::transform(metadata_.vendor_calls, std::back_inserter(routines_), decode_routine);
  const ToolOutput compiled =
      run_clang(kBackEndFlags, get_back_end_arguments(), instrumented.bitcode, false);
  if (compiled.bytes.empty()) {
    throw Diagnostic{CLSTRICT_CANNOT_RUN,
                     "clang failed to compile the instrumented kernel: " + compiled.log};
  }
  library_.reset(link_and_load_kernel(compiled.bytes));
  entry_point_ = reinterpret_cast<decltype(entry_point_)>(dlsym(library_.get(), "clstrict_entry"));
  coverage_flags_ = static_cast<unsigned char*>(dlsym(library_.get(), "clstrict_covered_blocks"));
  coverage_counters_ = {
      static_cast<std::uint64_t*>(dlsym(library_.get(), "clstrict_coverage_counters")),
      metadata_.coverage.counter_count};
  code_digest_ = compute_code_digest(instrumented.bitcode, metadata_);
  is_recorded_.resize(metadata_.block_lines.size());
  for (const auto& block : metadata_.block_lines) {
    for (const std::size_t line : block) {
      record_line_coverage(metadata_.lines[line], false);
    }
  }
}

std::byte* KernelExecutable::get_constant_data(std::size_t variable) const {
  return static_cast<std::byte*>(
      dlsym(library_.get(), concat_strings({"clstrict_constant_", variable}).c_str()));
}

std::byte* KernelExecutable::get_global_data(std::size_t variable) const {
  const VariableMetadata& description = metadata_.variables[variable];
  // An empty struct also gets a byte, so that its address is distinct.
  const auto [entry, is_new] =
      global_variables_.try_emplace(description.name, std::max<std::size_t>(description.size, 1));
  if (is_new) {
    std::copy_n(get_constant_data(variable), description.size, entry->second.begin());
  }
  return entry->second.data();
}

void KernelExecutable::record_coverage() {
  for (std::size_t block = 0; block < metadata_.block_lines.size(); ++block) {
    if (coverage_flags_[block] != 0 && !is_recorded_[block]) {
      is_recorded_[block] = true;
      for (const std::size_t line : metadata_.block_lines[block]) {
        record_line_coverage(metadata_.lines[line], true);
      }
    }
  }
}

}  // namespace clstrict
