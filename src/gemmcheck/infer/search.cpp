#include "infer/search.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <ranges>

#include "case/fields.hpp"
#include "case/geometry.hpp"
#include "impl/implementation.hpp"
#include "infer/heuristics.hpp"
#include "infer/kernel_body.hpp"
#include "support/file.hpp"
#include "support/strings.hpp"
#include "worker/fallback.hpp"
#include "worker/worker.hpp"

namespace gemmcheck {
namespace {

// A multiple of the tile sizes of most kernels, in m, n and k.
constexpr Index kBaseExtent = 128;

// A description in a memfd, so that no file is left on disk.
class DescriptionFile {
 public:
  explicit DescriptionFile(std::string_view text)
      : file_(memfd_create("draft", 0)), path_(fmt::format("/proc/self/fd/{}", file_.get())) {
    write_file(path_, text);
  }

  TargetConfig make_setup(const std::string& device) const {
    return {.implementation = {"kernel:" + path_}, .device = device};
  }

 private:
  FileDescriptor file_;
  std::string path_;
};

// Runs one candidate in a worker.
class CandidateRunner {
 public:
  CandidateRunner(const CandidateDescription& candidate, const std::string& device)
      : has_alpha_argument_(candidate.has_argument("alpha")),
        file_(candidate.format_trial_description()),
        worker_(file_.make_setup(device)) {}

  TestOutcome run_shape(const Gemm& gemm, Shape shape) {
    constexpr double kTimeoutSeconds = 20;  // includes compilation
    FieldValues settings = get_relative_values(Case{gemm, {}});
    for (const FieldId id : {FieldId::lda, FieldId::ldb, FieldId::ldc, FieldId::data}) {
      settings[get_field_index(id)] = DefaultValue{};
    }
    settings[get_field_index(FieldId::m)] = shape.m;
    settings[get_field_index(FieldId::n)] = shape.n;
    settings[get_field_index(FieldId::k)] = shape.k;
    settings[get_field_index(FieldId::alpha)] = has_alpha_argument_ ? gemm.alpha : Scalar{1, 0};
    settings[get_field_index(FieldId::beta)] = gemm.beta;
    const Verdict verdict =
        worker_.run_job({.test_case = resolve_case(settings), .max_seconds = kTimeoutSeconds});
    if (verdict.has_failed() && first_failure_.empty()) {
      first_failure_ = fmt::format("as at {} x {} x {}: {}", shape.m, shape.n, shape.k,
                                   verdict.cause.empty() ? verdict.summary : verdict.cause);
    }
    return verdict.outcome;
  }

  bool is_passing(const Gemm& gemm, Shape shape) {
    return run_shape(gemm, shape) == TestOutcome::pass;
  }

  const std::string& get_first_failure() const { return first_failure_; }

 private:
  bool has_alpha_argument_;
  DescriptionFile file_;
  Worker worker_;
  std::string first_failure_;
};

Index compute_trial_extent(const CandidateDescription& candidate) {
  return std::accumulate(
      candidate.axes.begin(), candidate.axes.end(), kBaseExtent,
      [](Index extent, const LaunchAxis& axis) { return std::lcm(extent, axis.get_tile_size()); });
}

// Sets the layout, the transposes and beta to values for which the kernel passes at m = n = k.
bool infer_storage_and_beta(CandidateDescription& candidate, CandidateRunner& runner) {
  const Index extent = compute_trial_extent(candidate);
  Gemm& gemm = candidate.gemm;
  gemm.alpha = {2, 0};
  for (const double beta :
       candidate.has_argument("beta") ? std::vector{0.0} : std::vector{0.0, 1.0}) {
    for (const TransposeMode transa : {TransposeMode::n, TransposeMode::t}) {
      for (const TransposeMode transb : {TransposeMode::n, TransposeMode::t}) {
        for (const MatrixLayout layout : kEnumValues<MatrixLayout>) {
          gemm.beta = {beta, 0};
          std::tie(gemm.layout, gemm.a.transpose, gemm.b.transpose) =
              std::tie(layout, transa, transb);
          // Only TestOutcome::wrong depends on these fields; any other outcome ends the search.
          if (const TestOutcome outcome = runner.run_shape(gemm, {extent, extent, extent});
              outcome != TestOutcome::wrong) {
            return outcome == TestOutcome::pass;
          }
        }
      }
    }
  }
  return false;
}

bool verify_unequal_sizes(CandidateDescription& candidate, CandidateRunner& runner) {
  const Index extent = compute_trial_extent(candidate);
  return runner.is_passing(candidate.gemm, {extent, 2 * extent, 3 * extent}) &&
         runner.is_passing(candidate.gemm, {3 * extent, extent, 2 * extent});
}

// Sets `size_multiples` to the smallest supported multiples of m, n and k. Always returns true.
bool infer_size_multiples(CandidateDescription& candidate, CandidateRunner& runner) {
  const Index extent = compute_trial_extent(candidate);
  for (std::size_t index = 0; index < (candidate.is_square ? 1 : candidate.size_multiples.size());
       ++index) {
    const auto supports_size = [&](Index size) {
      std::array<Index, 3> sizes{};
      sizes.fill(candidate.is_square ? size : extent);
      sizes[index] = size;
      return runner.is_passing(candidate.gemm, {sizes[0], sizes[1], sizes[2]});
    };
    Index& multiple = candidate.size_multiples[index];
    while (multiple < extent && !(extent % multiple == 0 && supports_size(extent + multiple) &&
                                  supports_size(multiple))) {
      ++multiple;
    }
  }
  candidate.size_failure = runner.get_first_failure();
  return true;
}

bool verify_square_case(CandidateDescription& candidate, CandidateRunner& runner) {
  const Index extent = compute_trial_extent(candidate);
  return runner.is_passing(candidate.gemm, {extent, extent, extent});
}

// Runs cases on a candidate and returns whether it passed. May store inferred values in it.
using CandidateTest = bool (*)(CandidateDescription&, CandidateRunner&);

// Runs trials, each in a new worker, and counts them.
class TrialExecutor {
 public:
  explicit TrialExecutor(const InferenceOptions& options) : options_(options) {}

  Index trial_count = 0;

  void begin_stage(std::string_view activity) {
    activity_ = activity;
    print_progress();
  }

  // A rejected description, such as one with too large a work-group, counts as a failed trial.
  bool run_trial(CandidateDescription& candidate, CandidateTest predicate) {
    constexpr double kProgressIntervalSeconds = 5;
    if (get_elapsed_seconds(last_progress_) > kProgressIntervalSeconds) {
      print_progress();
    }
    ++trial_count;
    try {
      CandidateRunner runner(candidate, options_.device);
      return predicate(candidate, runner);
    } catch (const InputError&) {
      return false;
    }
  }

  // Returns nullopt if no candidate passes within the time budget.
  std::optional<CandidateDescription> find_first_passing(
      std::vector<CandidateDescription> candidates, CandidateTest predicate) {
    const Clock::time_point base = Clock::now();
    for (CandidateDescription& candidate : candidates) {
      if (run_trial(candidate, predicate)) {
        return candidate;
      }
      if (get_elapsed_seconds(base) > options_.budget_seconds) {
        break;
      }
    }
    return std::nullopt;
  }

 private:
  void print_progress() {
    fmt::print(
        stderr, "{}{}\n", activity_,
        trial_count == 0 ? "" : fmt::format(", after {}", format_count(trial_count, "trial")));
    last_progress_ = Clock::now();
  }

  const InferenceOptions& options_;
  std::string activity_;
  Clock::time_point last_progress_;
};

// A kernel with a bounds check also passes with surplus work-items, which would slow a benchmark. A
// kernel that passes with any global size loops over C, so its launch is not changed.
void minimize_global_size(CandidateDescription& candidate, TrialExecutor& executor) {
  constexpr Index kMaxElementsPerItem = 16;  // more would not fit a work-item's registers
  for (std::size_t index = 0;
       index < candidate.axes.size() && candidate.axes[index].extent != "batch"; ++index) {
    CandidateDescription reduced = candidate;
    Index& elements_per_item = reduced.axes[index].elements_per_item;
    while (elements_per_item <= kMaxElementsPerItem) {
      elements_per_item *= 2;
      if (!executor.run_trial(reduced, verify_square_case)) {
        candidate.axes[index].elements_per_item = elements_per_item / 2;
        break;
      }
    }
  }
}

// Host code rounds the global size up to a multiple of the work-group size. Only such a launch
// exercises the kernel's bounds check.
void round_up_global_size(CandidateDescription& candidate, TrialExecutor& executor) {
  CandidateDescription rounded = candidate;
  for (LaunchAxis& axis : rounded.axes) {
    axis.group_size = axis.extent == "batch" ? 1 : kDefaultTileSize;
  }
  if (!executor.run_trial(rounded, infer_size_multiples)) {
    return;
  }
  if (rounded.size_multiples == candidate.size_multiples) {
    candidate = rounded;
  } else {
    candidate.ambiguities.push_back(fmt::format(
        "A launch that is rounded up to groups of {0} failed, {1}. Does your host code round up? "
        "If so, write round_up(SIZE, {0}) in `global`.",
        kDefaultTileSize, rounded.size_failure));
  }
}

// Writes the parameter for those numbers of the launch that follow it, which a trial with another
// value shows. The launch is unchanged if no such trial passes.
void bind_parameter(CandidateDescription& candidate, std::size_t parameter_index,
                    TrialExecutor& executor) {
  const auto [name, value] = candidate.parameters[parameter_index];
  std::vector<std::vector<LaunchAxis>> launches{candidate.axes};
  for (std::size_t index = 0; index < candidate.axes.size() && value > 1; ++index) {
    const LaunchAxis& axis = candidate.axes[index];
    const bool is_group_free = axis.group_parameter.empty() && axis.tile_parameter.empty();
    for (const std::vector<LaunchAxis>& launch : std::vector(launches)) {
      for (const auto& [member, is_match] :
           {std::pair{&LaunchAxis::group_parameter, is_group_free && axis.group_size == value},
            {&LaunchAxis::elements_parameter,
             axis.elements_parameter.empty() && axis.elements_per_item == value},
            {&LaunchAxis::tile_parameter,
             is_group_free && axis.get_tile_size() == value &&
                 std::min(axis.group_size, axis.elements_per_item) > 1}}) {
        if (is_match) {
          launches.emplace_back(launch)[index].*member = name;
        }
      }
    }
  }
  if (launches.size() == 1) {
    return;
  }
  // A smaller tile leaves part of C unwritten, where a larger one may only add idle work-items.
  CandidateDescription changed = candidate;
  changed.parameters[parameter_index].value = value % 2 == 0 ? value / 2 : 1;
  for (const std::vector<LaunchAxis>& launch : launches) {
    changed.axes = launch;
    if (executor.run_trial(changed, verify_square_case)) {
      candidate.axes = launch;
      return;
    }
  }
}

// A tile is bound before its factors, since the group size then follows from it.
void bind_parameters(CandidateDescription& candidate, TrialExecutor& executor) {
  auto indices =
      std::views::iota(0UZ, candidate.parameters.size()) | std::ranges::to<std::vector>();
  std::ranges::stable_sort(indices, std::greater{},
                           [&](std::size_t index) { return candidate.parameters[index].value; });
  for (const std::size_t index : indices) {
    executor.begin_stage(
        fmt::format("finding how the launch depends on {}", candidate.parameters[index].name));
    bind_parameter(candidate, index, executor);
  }
}

// alpha = 0 is tried with NaNs in A and B only, and beta = 0 with NaNs in C only.
ZeroScalarPolicy infer_zero_scalars(const CandidateDescription& candidate,
                                    TrialExecutor& executor) {
  CandidateDescription zero_alpha_candidate = candidate;
  zero_alpha_candidate.gemm.alpha = {};
  zero_alpha_candidate.zero_scalars = ZeroScalarPolicy::multiply_beta;
  CandidateDescription zero_beta_candidate = candidate;
  zero_beta_candidate.zero_scalars = ZeroScalarPolicy::multiply_alpha;
  const bool reads_inputs = candidate.has_argument("alpha") &&
                            !executor.run_trial(zero_alpha_candidate, verify_square_case);
  const bool reads_c =
      candidate.gemm.beta.is_zero() && !executor.run_trial(zero_beta_candidate, verify_square_case);
  return reads_inputs ? (reads_c ? ZeroScalarPolicy::multiply : ZeroScalarPolicy::multiply_alpha)
                      : (reads_c ? ZeroScalarPolicy::multiply_beta : ZeroScalarPolicy::skip);
}

std::vector<CandidateDescription> enumerate_candidates(const InferenceOptions& options,
                                                       const SourceAnalysis& analysis,
                                                       const KernelSignature& signature) {
  CandidateDescription base{.sources = "", .kernel = signature.kernel, .macros = analysis.macros};
  base.set_build_options(options.options);
  for (const std::string_view source : split_string(options.sources, ',')) {
    base.sources += (base.sources.empty() ? "" : ", ") + std::filesystem::absolute(source).string();
  }
  const std::vector<CandidateDescription> bound_candidates =
      enumerate_bindings(base, analysis, signature);
  std::vector<CandidateDescription> candidates;
  for (const std::vector<LaunchAxis>& axes : enumerate_launch_axes(analysis, signature)) {
    for (const CandidateDescription& candidate : bound_candidates) {
      candidates.emplace_back(candidate).axes = axes;
    }
  }
  return candidates;
}

}  // namespace

InferenceResult infer_description(InferenceOptions options) {
  set_work_group_specialization(false);
  SourceAnalysis analysis;
  const auto analyze_on_device = [&](const std::string& device) {
    analysis = analyze_sources(options.sources, options.options, device);
    select_kernel(analysis, options.kernel);  // it may be in a conditional block for another device
    options.device = device;
  };
  fmt::print(stderr, "{}",
             open_device_with_fallback(std::string(options.device), analyze_on_device));
  const KernelSignature& signature = select_kernel(analysis, options.kernel);
  const std::vector<CandidateDescription> initial_candidates =
      enumerate_candidates(options, analysis, signature);
  TrialExecutor executor(options);
  executor.begin_stage(fmt::format(
      "trying up to {} of {}",
      format_count(std::ssize(initial_candidates), "candidate description"), signature.kernel));
  const std::optional<CandidateDescription> square_candidate =
      executor.find_first_passing(initial_candidates, infer_storage_and_beta);
  InferenceResult result{square_candidate.value_or(initial_candidates.front()),
                         square_candidate.has_value()};
  CandidateDescription& candidate = result.candidate;
  if (square_candidate) {
    executor.begin_stage("finding the order of m, n and k");
    const std::optional<CandidateDescription> general_candidate =
        executor.find_first_passing(enumerate_size_permutations(candidate), verify_unequal_sizes);
    candidate = general_candidate.value_or(candidate);
    candidate.is_square = !general_candidate;
    executor.begin_stage("finding the supported sizes and scalars");
    const bool has_guards = has_bounds_check(analysis, signature);
    if (has_guards) {
      minimize_global_size(candidate, executor);
    }
    executor.run_trial(candidate, infer_size_multiples);
    if (candidate.axes[0].group_size == 0 && has_guards) {
      round_up_global_size(candidate, executor);
    }
    candidate.zero_scalars = infer_zero_scalars(candidate, executor);
    bind_parameters(candidate, executor);
  } else {
    candidate.zero_scalars = ZeroScalarPolicy::skip;
    candidate.ambiguities.emplace_back(
        "No guess computed a product. Are the type, the layout, the transposes and the launch "
        "right?");
  }
  std::ranges::move(find_ambiguities(candidate, analysis, signature),
                    std::back_inserter(candidate.ambiguities));
  if (result.is_verified && options.has_strict_pass) {
    executor.begin_stage("running the strict pass");
    // Failures that need no strict device are left to `run`, which shrinks and explains them.
    const DescriptionFile file(candidate.format_confirmed_description());
    result.strict_check = run_strict_check(
        {.setup = file.make_setup(options.device), .ignores_ordinary_failures = true});
  }
  result.trial_count = executor.trial_count;
  for (const KernelSignature& other : analysis.kernels) {
    if (&other != &signature) {
      result.other_kernels.push_back(other.kernel);
    }
  }
  return result;
}

}  // namespace gemmcheck
