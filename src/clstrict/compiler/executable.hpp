// One kernel, compiled for the host and loaded. A program may have dozens of kernels, so each is
// compiled only when it is first launched.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/metadata.hpp"
#include "instructions/routine.hpp"

namespace clstrict {

// The contents of a program's variables in global memory, by name. They persist between launches.
using GlobalVariableMap = std::map<std::string, std::vector<std::byte>>;

class KernelExecutable {
 public:
  // Throws a Diagnostic if the kernel cannot run.
  KernelExecutable(std::string_view bitcode, const KernelSignature& kernel,
                   GlobalVariableMap& global_variables);

  const KernelMetadata& get_metadata() const { return metadata_; }
  const VendorRoutine& get_routine(std::size_t index) const { return routines_[index]; }
  std::byte* get_constant_data(std::size_t variable) const;
  // Initializes the variable if no kernel of the program has used it yet.
  std::byte* get_global_data(std::size_t variable) const;

  // Runs one work-item. `arguments` has one slot of kArgumentSlotBytes for each parameter.
  void run_work_item(const std::byte* arguments) const { entry_point_(arguments); }

  // As in clstrict_coverage.
  std::uint64_t get_code_digest() const { return code_digest_; }
  std::span<std::uint64_t> get_coverage_counters() const { return coverage_counters_; }

  // Records the lines that have been covered since the last call.
  void record_coverage();

 private:
  GlobalVariableMap& global_variables_;
  KernelMetadata metadata_;
  std::vector<VendorRoutine> routines_;
  std::unique_ptr<void, int (*)(void*)> library_;
  void (*entry_point_)(const std::byte*) = nullptr;
  unsigned char* coverage_flags_ = nullptr;
  std::span<std::uint64_t> coverage_counters_;
  std::uint64_t code_digest_ = 0;
  std::vector<bool> is_recorded_;  // by block
};

}  // namespace clstrict
