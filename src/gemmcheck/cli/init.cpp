#include <fmt/format.h>

#include <filesystem>

#include "case/io/text.hpp"
#include "case/literals.hpp"
#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/outputs.hpp"
#include "infer/search.hpp"
#include "report/console.hpp"
#include "report/failure_text.hpp"
#include "support/errors.hpp"
#include "support/file.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

namespace fs = std::filesystem;

constexpr double kDefaultSeconds = 60;

int execute_init_command(const ParsedArguments& arguments) {
  const std::vector<std::string> sources = arguments.get_values("sources");
  if (sources.empty()) {
    throw InputError("init needs the kernel's source, as in `gemmcheck init gemm.cl`");
  }
  const fs::path output =
      arguments.get_value("output", fs::path(sources.back()).replace_extension(".ini"));
  require_absent_or_empty(output);
  InferenceResult found = infer_description(
      {.sources = join_strings(sources, ", "),
       .kernel = arguments.get_value("kernel"),
       .options = arguments.get_value("options"),
       .device = arguments.get_value("device"),
       .budget_seconds = arguments.parse_value("budget", parse_duration).value_or(kDefaultSeconds),
       .has_strict_pass = !arguments.has_option("no-strict")});

  std::vector<std::string> relative_sources;
  relative_sources.reserve(sources.size());
  for (const std::string& source : sources) {
    relative_sources.push_back(fs::proximate(source, fs::absolute(output).parent_path()));
  }
  found.candidate.sources = join_strings(relative_sources, ", ");
  const auto [text, question_count] = found.candidate.format_description();
  fmt::print("{}\n", text);
  write_file(output, text);
  if (!found.other_kernels.empty() && !arguments.has_option("kernel")) {
    fmt::print("--kernel chooses another of: {}\n", join_strings(found.other_kernels, ", "));
  }
  const auto& [failure, strict_device, gaps] = found.strict_check;
  if (failure) {
    fmt::print("FAILED ({}) on the device {}: {}\n  {}\n{}", to_string(failure->verdict.outcome),
               strict_device, failure->verdict.summary, format_case_line(failure->test_case),
               render_for_terminal(describe_verdict(failure->verdict)));
  }
  fmt::print("{}", render_for_terminal(describe_strict_gaps(gaps)));
  fmt::print("wrote {} after {}; {}, so {}:\n  {} run --impl {}\n", output.string(),
             format_count(found.trial_count, "trial"),
             !found.is_verified ? "none computed a product"
             : failure          ? "it fails on the strict device"
             : !gaps.empty()    ? "it was not checked on the strict device"
                                : "it computes a product",
             question_count == 0 ? "test it"
                                 : fmt::format("answer and delete its {}, and then",
                                               format_count(question_count, "question")),
             arguments.get_program(), quote_for_shell("kernel:" + output.string()));
  return !found.is_verified || failure ? kExitFailed : gaps.empty() ? kExitPassed : kExitCannotRun;
}

}  // namespace

Subcommand make_init_command() {
  const OptionGroup drafting{
      "Inference",
      {{"kernel", "NAME", "which kernel, if there are several"},
       {"options", "TEXT", "for the OpenCL compiler, as in --options=-DT=float"},
       {"output", "FILE.ini", "where to write the description (default: beside the source)"},
       {"budget", "TIME",
        fmt::format(
            "time limit for the launch search, and for the size order search (default {}s each)",
            kDefaultSeconds)},
       {"no-strict", "", "omit the strict pass of the inferred description"},
       {"device", "DEVICE",
        "its index or a substring of its name, as `gemmcheck devices` lists them"}}};
  return {"init",
          "infer a kernel's description, by testing candidates on small cases",
          "  gemmcheck init gemm.cl && gemmcheck run --impl kernel:gemm.ini\n"
          "  gemmcheck init settings.h kernels.cl --kernel gemm_tiled --options=-DTS=32\n",
          {drafting},
          execute_init_command,
          "sources"};
}

}  // namespace gemmcheck
