#include "cli/options.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "impl/implementation.hpp"
#include "impl/kernel/declarations.hpp"
#include "import/import.hpp"
#include "plan/families.hpp"
#include "plan/grid.hpp"
#include "plan/shard.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

constexpr Index kMaxJobs = 256;

double parse_factor(std::string_view text) {
  const Scalar value = parse_scalar(text);
  if (value.re <= 0 || value.im != 0) {
    throw InputError(fmt::format("{} is not a positive real number", quote_text(text)));
  }
  return value.re;
}

Index parse_bounded_count(std::string_view text, Index max_count) {
  const Index count = text.starts_with('-') ? 0 : parse_integer(text, max_count);
  if (count == 0) {
    throw InputError(fmt::format("{} is not an integer from 1 to {}", quote_text(text), max_count));
  }
  return count;
}

// These flags declare for a library what the keys of the same names declare in a description.
std::vector<OptionSpec> make_declaration_options() {
  return {{"require", "CONDITION", "a precondition on cases, as in 'k % 4 == 0'; may be repeated",
           /*may_repeat=*/true},
          {"targets", "LIST",
           "the GPUs on whose profiles the strict pass runs, from strict, nvidia, intel, adreno, "
           "mali, amd, arc and arc-a (default all that build it; on a real GPU, that GPU)"},
          {"zero-scalars", "MODE",
           "skip (the default); multiply-alpha if it reads A and B at alpha = 0, multiply-beta if "
           "it reads C at beta = 0, or multiply for both"},
          {"subnormals", "MODE", "keep (the default), or flush if subnormal halves may become 0"},
          {"accumulate", "FORMAT", "the accumulator format: h, bf16, s, d or i32"},
          {"inputs", "FORMAT",
           "the format to which A and B are first rounded: h, bf16, tf32 or tf32x3"},
          {"rounding", "MODE",
           "how inputs and results are narrowed: nearest (the default) or toward-zero"},
          {"non-finite", "MODE",
           "propagate (the default); undefined if NaN and Inf in the operands may be dropped or "
           "reach other elements; through-activation if the ReLU keeps a NaN too"}};
}

}  // namespace

Index parse_count(std::string_view text) {
  return parse_bounded_count(text, kMaxIndex);
}

OptionGroup make_field_options(bool accepts_lists) {
  OptionGroup group{
      accepts_lists ? "Fields (each takes a list such as 1..33,64,0..256:16,prime)" : "Fields", {}};
  for (const FieldDescriptor& field : get_fields()) {
    group.options.push_back(
        {std::string(field.name), accepts_lists ? "LIST" : "VALUE", field.help});
  }
  return group;
}

std::vector<CommandLineFlag> read_field_flags(const ParsedArguments& arguments) {
  std::vector<CommandLineFlag> flags;
  for (const FieldDescriptor& field : get_fields()) {
    if (const std::string name(field.name); arguments.has_option(name)) {
      flags.push_back({name, arguments.get_value(name)});
    }
  }
  return flags;
}

OptionSpec make_column_option() {
  return {"column", "HEADER=FIELD",
          "map a table column to a field; HEADER= ignores the column. HEADER may be a 1-based "
          "column index. May be repeated",
          /*may_repeat=*/true};
}

OptionGroup make_source_options() {
  return {"Cases",
          {{"tier", "TIER",
            "short (the default), medium or full. Field flags select from its cases. With explicit "
            "sizes, from --m, --n and --k or --cases, the tier's filters apply to those instead"},
           {"cases", "FILE",
            "case lines, a table, or a log of calls; - for standard input. Fields given as "
            "flags replace those in the file"},
           make_column_option(),
           {"shard", "I/N", "run only shard I (0-based) of N shards of equal cost"}}};
}

OptionSpec make_no_strict_option() {
  return {"no-strict", "", "omit the pass on the strict device"};
}

OptionGroup make_plan_options() {
  return {"Plan",
          {{"no-rescue", "", "omit the cases generated to cover what the filters drop"},
           make_no_strict_option(),
           {"lean", "",
            "a smoke plan: a few small cases that cover every kernel; the default in debug builds"},
           {"no-lean", "", "the complete tier, even in a debug build"},
           {"max-size", "N",
            "the largest size in a tier, or in a family such as pow2; not in a file"}}};
}

CaseSelection read_selection(const ParsedArguments& arguments, std::optional<Tier> fixed_tier) {
  if (arguments.has_option("lean") && arguments.has_option("no-lean")) {
    throw InputError("--lean and --no-lean are mutually exclusive");
  }
  CaseSelection selection{
      .tier = fixed_tier ? fixed_tier : arguments.parse_value("tier", parse_enum<Tier>),
      .max_size = arguments.parse_value(
          "max-size", [](const auto& text) { return parse_bounded_count(text, kMaxFamilySize); }),
      .generates_cases = !arguments.has_option("no-rescue"),
      .is_smoke =
          arguments.has_option("lean") || (kIsSmokeBuild && !arguments.has_option("no-lean")),
      .shard = arguments.parse_value("shard", parse_shard).value_or(Shard()),
  };
  selection.axes = parse_axes(read_field_flags(arguments), selection.max_size);
  if (arguments.has_option("cases")) {
    GridAxis& biases = selection.axes[get_field_index(FieldId::bias)];
    const std::optional<BiasMode> bias =
        biases.size() == 1 ? std::optional(static_cast<BiasMode>(std::get<Index>(biases[0])))
                           : std::nullopt;
    selection.file = read_cases(TextFile::read_from_path(arguments.get_value("cases")),
                                arguments.get_values("column"), bias);
    if (selection.file.has_used_bias_flag && bias.value_or(BiasMode::none) != BiasMode::none) {
      biases = {};
    }
    for (const std::string& notice : selection.file.notices) {
      fmt::print(stderr, "{}\n", notice);
    }
  }
  if (arguments.has_option("column") && !arguments.has_option("cases")) {
    throw InputError("--column needs --cases FILE");
  }
  const bool has_size_flag =
      arguments.has_option("m") || arguments.has_option("n") || arguments.has_option("k");
  if (has_size_flag && selection.is_tier_selection() && !selection.tier) {
    throw InputError("a grid needs all of --m, --n and --k; add --tier to select from a tier");
  }
  return selection;
}

PlanOptions read_plan_options(const ParsedArguments& arguments, std::optional<Tier> fixed_tier) {
  PlanOptions options{
      .selection = read_selection(arguments, fixed_tier),
      .seed = arguments.get_value("seed", arguments.has_option("cases") ? "as in the file" : "0"),
      .budget = arguments.parse_value("budget", parse_duration),
      .has_strict_pass = !arguments.has_option("no-strict"),
      .defers_strict_pass = arguments.has_option("fail-fast")};
  options.selection.orders_by_coverage = options.budget.has_value();
  return options;
}

OptionGroup make_target_options(RepeatableOption repeatable_option) {
  OptionSpec implementation{"impl", "IMPL", format_implementation_syntax() + " (default clgemm)"};
  OptionSpec device{
      "device", "INDEX|NAME",
      "as `gemmcheck devices` lists them, or strict, strict:adreno and so on (default "
      "the first GPU, else the first device)"};
  if (repeatable_option == RepeatableOption::implementations) {
    implementation.help =
        "a list of " + format_implementation_syntax() + " (default clgemm,openblas,clblast,cublas)";
    implementation.is_repeatable = true;
  } else if (repeatable_option == RepeatableOption::devices) {
    device.help += "; repeat it to distribute the cases over several devices";
    device.is_repeatable = true;
  }
  const OptionSpec parameters{
      "override", "NAME=VALUE,...",
      "set parameters of clgemm, a kernel or a plugin. For CLBlast, KERNEL:NAME=VALUE,... or the "
      ".json file of its tuner. `run` also takes lists, as in tile=16,32 or tile=all, and `all` "
      "for every value of every parameter",
      /*may_repeat=*/true};
  OptionGroup group{"Implementation",
                    {implementation,
                     parameters,
                     device,
                     {"integer-bits", "32|64",
                      "the width of a cblas: library's integers, if it cannot be detected"}}};
  std::ranges::copy(make_declaration_options(), std::back_inserter(group.options));
  return group;
}

OptionGroup make_check_options() {
  return {"Checking",
          {{"repeat", "N", "run each case N times, to expose races"},
           {"timeout", "SECONDS",
            "for each case (default 60, or 10 once its kernels are compiled, and more for a large "
            "case)"},
           {"tolerance", "FACTOR", "scale the rounding bound on real data (default 1)"},
           {"in-process", "",
            "no worker process, for a debugger; a crash ends the run. Implies --no-strict"}}};
}

TargetConfig read_setup(const ParsedArguments& arguments) {
  const auto parse_bits = [](std::string_view text) {
    constexpr std::string_view kWidths[] = {"32|lp64", "64|ilp64"};
    return parse_enum_index(text, kWidths) == 0 ? 32 : 64;
  };
  ImplementationSpec choice{arguments.get_value("impl", "clgemm"), arguments.get_values("override"),
                            arguments.parse_value("integer-bits", parse_bits).value_or(0)};
  for (const OptionSpec& option : make_declaration_options()) {
    for (const std::string& value : arguments.get_values(option.name)) {
      choice.declarations.emplace_back(option.name, value);
    }
  }
  choice.types = arguments.get_value("type");
  Capabilities validation_capabilities;
  apply_declaration_flags(validation_capabilities, choice.declarations);
  return {.implementation = choice,
          .device = arguments.get_value("device"),
          .repeat_count = arguments.parse_value("repeat", parse_count).value_or(1),
          .tolerance = arguments.parse_value("tolerance", parse_factor).value_or(1),
          .timeout = arguments.parse_value("timeout", parse_duration),
          .in_process = arguments.has_option("in-process")};
}

OptionGroup make_verification_options() {
  return {
      "Verification",
      {{"known-failures", "FILE", "expected failures, which are counted separately"},
       {"skip-known", "", "skip the cases that match a known failure"},
       {"reference", "IMPL", "also run each case on IMPL, such as clblast, and compare results"}}};
}

RunnerOptions read_runner_options(const ParsedArguments& arguments) {
  RunnerOptions options{.workers = {},
                        .reference = arguments.get_value("reference"),
                        .allows_strict = !arguments.has_option("no-strict")};
  const Index job_count =
      arguments
          .parse_value("jobs", [](const auto& text) { return parse_bounded_count(text, kMaxJobs); })
          .value_or(1);
  TargetConfig setup = read_setup(arguments);
  setup.worker_count = job_count;
  for (const std::string& device : arguments.has_option("device") ? arguments.get_values("device")
                                                                  : std::vector{setup.device}) {
    setup.device = device;
    options.workers.insert(options.workers.end(), job_count, setup);
  }
  if (setup.in_process && options.workers.size() > 1) {
    throw InputError(fmt::format("--in-process allows 1 worker, but --device and --jobs request {}",
                                 options.workers.size()));
  }
  if (arguments.has_option("known-failures")) {
    options.known_failures =
        KnownFailures(TextFile::read_from_path(arguments.get_value("known-failures")));
  }
  if (arguments.has_option("skip-known")) {
    if (!arguments.has_option("known-failures")) {
      throw InputError("--skip-known needs --known-failures FILE");
    }
    options.known_failures.skip_all_matching_cases();
  }
  return options;
}

OptionGroup make_failure_options() {
  return {
      "Reporting",
      {{"fail-fast", "", "stop at the first failure"},
       {"keep-going", "", "do not stop when the same crash or hang recurs"},
       {"no-shrink", "", "report failures without shrinking them"},
       {"verbose", "",
        "also print the dropped, excluded and generated case counts, and the kernels that ran"}}};
}

OptionGroup make_record_options() {
  return {"Records",
          {{"journal", "FILE", "append each result to FILE, for `gemmcheck report`"},
           {"junit", "FILE", "write JUnit XML"}}};
}

OptionSpec make_dry_run_option() {
  return {"dry-run", "", "validate the options and their files without opening a device"};
}

bool handle_dry_run(const ParsedArguments& arguments) {
  if (arguments.has_option("dry-run")) {
    load_implementation(read_setup(arguments).implementation);
  }
  return arguments.has_option("dry-run");
}

SessionOptions read_session_options(const ParsedArguments& arguments) {
  if (arguments.has_option("resume") && arguments.get_value("journal").empty()) {
    throw InputError("--resume needs --journal FILE");
  }
  return {.program = arguments.get_program(),
          .runner = read_runner_options(arguments),
          .fail_fast = arguments.has_option("fail-fast"),
          .keep_going = arguments.has_option("keep-going"),
          .shrink = !arguments.has_option("no-shrink"),
          .verbose = arguments.has_option("verbose"),
          .record = {arguments.get_value("journal"), arguments.has_option("resume"),
                     arguments.get_value("junit")}};
}

}  // namespace gemmcheck
