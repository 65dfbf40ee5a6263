#include <fmt/core.h>

#include <algorithm>

#include "bench/comparison.hpp"
#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "impl/implementation.hpp"
#include "support/strings.hpp"
#include "worker/fallback.hpp"

namespace gemmcheck {
namespace {

constexpr Index kDefaultRounds = 5;

// Each --override is passed to the implementations that accept its syntax. If none does, all keep
// it, so that the first reports the error.
std::vector<TargetConfig> read_setups(const ParsedArguments& arguments) {
  const auto lists = arguments.has_option("impl")
                         ? arguments.get_values("impl")
                         : std::vector<std::string>{"clgemm,openblas,clblast,cublas"};
  std::vector<TargetConfig> setups;
  for (const std::string& list : lists) {
    for (const std::string_view name : split_string(list, ',')) {
      ImplementationSpec& choice = setups.emplace_back(read_setup(arguments)).implementation;
      choice.name = name;
      choice.integer_bits = name.starts_with("cblas:") ? choice.integer_bits : 0;
    }
  }
  for (const std::string& text : arguments.get_values("override")) {
    const auto is_accepted_by = [&](const TargetConfig& setup) {
      return accepts_override(setup.implementation.name, text);
    };
    const bool is_override_accepted = std::ranges::any_of(setups, is_accepted_by);
    for (TargetConfig& setup : setups) {
      if (is_override_accepted && !is_accepted_by(setup)) {
        std::erase(setup.implementation.overrides, text);
      }
    }
  }
  return setups;
}

int execute_bench_command(const ParsedArguments& arguments) {
  set_work_group_specialization(true);
  return run_timing_without_fallback([&] {
    return run_benchmarks(
        {.setups = read_setups(arguments),
         .are_other_setups_optional = !arguments.has_option("impl"),
         .selection = read_selection(arguments),
         .round_count = arguments.parse_value("rounds", parse_count).value_or(kDefaultRounds),
         .csv_path = arguments.get_value("csv")});
  });
}

}  // namespace

Subcommand make_bench_command() {
  const OptionGroup timing{
      "Timing",
      {{"rounds", "N",
        fmt::format("timing rounds per implementation and case (default {})", kDefaultRounds)},
       {"csv", "FILE", "also write the results to FILE"}}};
  return {
      "bench",
      "time implementations against each other, after checking their results",
      "  gemmcheck bench --type s,d,c,z     # n = 1024, 2048; clgemm, OpenBLAS, CLBlast, cuBLAS\n"
      "  gemmcheck bench --impl clgemm,openblas --m 256,512 --n 512 --k 512 --csv speed.csv\n"
      "  gemmcheck bench --cases shapes.csv --impl clblast --impl clblast:./libtuned.so\n",
      {timing, make_source_options(), make_plan_options(), make_field_options(true),
       make_target_options(RepeatableOption::implementations)},
      execute_bench_command};
}

}  // namespace gemmcheck
