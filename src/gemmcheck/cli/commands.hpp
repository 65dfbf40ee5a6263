// gemmcheck's subcommands, one per file. Declare a new one here and add it to make_all_commands().
#pragma once

#include <string_view>
#include <vector>

#include "cli/arguments.hpp"

namespace gemmcheck {

struct Subcommand {
  std::string_view name;
  std::string_view summary;
  std::string_view examples;
  std::vector<OptionGroup> options;
  int (*run)(const ParsedArguments&);
  std::string_view operands{};  // as for ParsedArguments
};

inline constexpr std::string_view kProgramSummary = "check a GEMM against a CPU reference";
inline constexpr std::string_view kExitStatuses =
    "0 all passed, 1 a case failed, 2 bad usage or input, 3 nothing could run,\n"
    "or the strict pass is incomplete, 130 interrupted.";

Subcommand make_run_command();
Subcommand make_case_command();
Subcommand make_exec_command();
Subcommand make_init_command();
Subcommand make_probe_command();
Subcommand make_list_command();
Subcommand make_devices_command();
Subcommand make_fuzz_command();
Subcommand make_report_command();
Subcommand make_bench_command();
Subcommand make_tune_command();

// In the order of the help text.
inline std::vector<Subcommand> make_all_commands() {
  return {make_run_command(),    make_case_command(),  make_exec_command(),    make_init_command(),
          make_probe_command(),  make_list_command(),  make_devices_command(), make_fuzz_command(),
          make_report_command(), make_bench_command(), make_tune_command()};
}

}  // namespace gemmcheck
