#include "session/strict/pass.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "case/geometry.hpp"
#include "case/support_checks.hpp"
#include "device/strict.hpp"
#include "search/targets.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

using std::ranges::elements_of;

// Data patterns repeat with this seed period, and a plan uses smaller seeds. Each profile adds
// another multiple, so that a resumed run cannot confuse the cases of two devices.
constexpr Index kProfileSeedPeriod = 480;

// The budget of a further profile whose code differs, and the increase for each build variant.
constexpr double kFurtherProfileBudgetFactor = 1.0 / 3;
constexpr double kVariantBudgetFactor = 0.03;
// In SHORT, the budget of a path that is also searched in an earlier type.
constexpr double kFurtherTypeBudgetFactor = 1.0 / 3;
// With no other device, only the search has cases of medium size, or with one large size.
constexpr double kOnlyDeviceBudgetFactor = 1.25;
constexpr double kOnlyDeviceSingleSizeFraction = 0.6;

// A search ends if this many cases were rejected, and none has run.
constexpr int kMaxInitialRejections = 3;
constexpr std::size_t kMaxReplayedFailures = 8;

// Replayed cases are selected already, so only their budget depends on `selection`.
CaseSelection make_pass_selection(const CaseSelection& selection) {
  if (selection.is_tier_selection()) {
    return selection;
  }
  return {.tier = selection.tier, .is_smoke = selection.is_smoke};
}

}  // namespace

StrictPass::StrictPass(JobRunner& runner, const CaseSelection& selection,
                       std::optional<double> budget)
    : runner_(runner),
      selection_(make_pass_selection(selection)),
      replayed_cases_(selection.is_tier_selection() ? std::nullopt : std::optional(CaseSample())),
      budget_seconds_(budget),
      primary_target_(runner.get_workers().front().get_target()),
      profiles_(open_strict_profiles(runner)),
      cases_(generate_cases()) {
  const bool has_worker = std::ranges::any_of(
      profiles_, [](const StrictProfile& profile) { return profile.worker_index.has_value(); });
  for (const StrictProfile& profile : profiles_) {
    if (profile.worker_index || is_missing_source(profile.error)) {
      continue;
    }
    if (!has_worker && gaps_.empty()) {
      gaps_.insert(profile.error);
    } else if (has_worker && profile.role == ProfileRole::required) {
      add_target_gap(profile, profile.error);
    }
  }
  has_ended_ = !has_worker;
}

void StrictPass::offer_case(const Case& test_case) {
  if (replayed_cases_) {
    replayed_cases_->offer_case(test_case);
  }
}

std::optional<WorkerJob> StrictPass::get_next_job(std::size_t worker_index) {
  if (has_ended_ || is_job_running_ || !has_jobs()) {
    return std::nullopt;
  }
  if (!next_case_) {
    next_case_ = cases_.begin();
  }
  if (has_ended_ || current_profile_->worker_index != worker_index) {
    return std::nullopt;
  }
  Case test_case = **next_case_;
  if (!replayed_cases_) {
    test_case.seed += kProfileSeedPeriod * (1 + (current_profile_ - profiles_.data()));
  }
  is_job_running_ = true;
  return make_coverage_job(test_case);
}

bool StrictPass::process_result(CaseResult& result) {
  const Verdict& verdict = result.verdict;
  result.is_strict = true;
  result.request = nullptr;
  // The implementation may be specific to the user's device, so a rejected call is not a failure.
  const bool is_rejected = verdict.outcome == TestOutcome::error && result.known_reason.empty() &&
                           !(primary_target_.is_strict && current_profile_ == profiles_.data());
  outcome_ = {
      .feedback = {.has_run = verdict.outcome != TestOutcome::skip && !is_rejected &&
                              !is_fatal(verdict.outcome),
                   .has_failed = verdict.has_failed() && !is_rejected,
                   .launches = decode_launch_coverage(std::exchange(result.response, nullptr))},
      .unchecked_cause = is_rejected ? verdict.summary : get_strict_skip_cause(verdict),
      .summary = verdict.summary};
  const bool has_failed = outcome_.feedback.has_failed;
  const bool is_checked =
      has_failed || (outcome_.feedback.has_run && !outcome_.feedback.launches.empty());
  if (is_checked) {
    checked_cases_.insert(hash_case(result.test_case));
    checked_profiles_.insert(current_profile_);
    last_launched_case_ = result.test_case;
  }
  const bool is_reported = std::exchange(is_repeating_case_, false) ? has_failed : is_checked;
  is_job_running_ = false;
  if (next_case_) {
    ++*next_case_;
  }
  return replayed_cases_ ? has_failed && failed_cases_.insert(hash_case(result.test_case)).second
                         : is_reported;
}

bool StrictPass::has_case_filter() const {
  return selection_.max_size || !std::ranges::all_of(selection_.axes, &GridAxis::empty);
}

bool StrictPass::supports_target(const StrictProfile& profile,
                                 const CaseConstraints& target) const {
  const Capabilities& capabilities = get_capabilities(profile);
  return std::ranges::contains(capabilities.interface.get_available_types(), target.type) &&
         (target.path.empty() ||
          std::ranges::any_of(capabilities.hints.paths, [&](const KernelPath& path) {
            return path.type == target.type && path.name == target.path.to_string_view();
          }));
}

const Capabilities& StrictPass::get_capabilities(const StrictProfile& profile) const {
  return runner_.get_workers()[profile.worker_index.value_or(0)].get_target().capabilities;
}

std::vector<CaseConstraints> StrictPass::select_targets(const CaseSelection& selection,
                                                        const Capabilities& capabilities) const {
  return replayed_cases_ ? replayed_cases_->list_targets()
                         : select_search_targets(selection, capabilities);
}

// A further profile adds the types that the earlier ones lack. From MEDIUM on it also adds their
// paths, since a kernel for matrix units takes many seconds to compile.
void StrictPass::add_targets(const StrictProfile& profile) {
  const bool is_first = targets_.empty();
  for (const CaseConstraints& candidate : select_targets(selection_, get_capabilities(profile))) {
    const auto has_target = [&](auto member) {
      return std::ranges::any_of(targets_, [&](const SearchTarget& target) {
        return target.constraints.*member == candidate.*member;
      });
    };
    const bool is_new_type = !has_target(&CaseConstraints::type);
    const bool is_new_path = !has_target(&CaseConstraints::path) &&
                             profile.role != ProfileRole::fallback &&
                             get_search_tier(selection_) != Tier::short_;
    if ((is_first || is_new_type || is_new_path) &&
        std::ranges::contains(primary_target_.capabilities.interface.get_available_types(),
                              candidate.type)) {
      targets_.push_back({.constraints = candidate});
    }
  }
  initial_target_count_ = is_first ? targets_.size() : initial_target_count_;
}

// The cases to replay, or else the smallest case and an example of each build variant.
std::vector<Case> StrictPass::list_seeds(const SearchTarget& target, CaseMutator& mutator) const {
  if (replayed_cases_) {
    return replayed_cases_->list_cases(target.constraints, mutator.get_capabilities());
  }
  std::vector<Case> seeds;
  if (const std::optional<Case> smallest = mutator.make_minimal_case()) {
    seeds.push_back(*smallest);
  }
  for (const Case& example : variants_.examples) {
    if (example.type != target.constraints.type) {
      continue;
    }
    if (const std::optional<Case> seed = mutator.change_fields(example, {})) {
      seeds.push_back(*seed);
    }
  }
  return seeds;
}

SearchBudget StrictPass::get_target_budget(const SearchTarget& target) const {
  const auto get_path = [](const SearchTarget& other) { return other.constraints.path; };
  const bool is_further_type = !replayed_cases_ && !target.constraints.path.empty() &&
                               &*std::ranges::find(targets_, get_path(target), get_path) != &target;
  SearchBudget budget = get_search_budget(selection_, budget_seconds_);
  budget.single_size_seconds =
      primary_target_.is_strict ? kOnlyDeviceSingleSizeFraction * budget.seconds : 0;
  return budget.scale_by((1 + kVariantBudgetFactor * to_double(std::ssize(variants_.examples))) *
                         (primary_target_.is_strict ? kOnlyDeviceBudgetFactor : 1) *
                         (is_further_type && get_search_tier(selection_) == Tier::short_
                              ? kFurtherTypeBudgetFactor
                              : 1) /
                         static_cast<double>(initial_target_count_));
}

std::generator<Case> StrictPass::generate_cases() {
  variants_ = VariantPool(primary_target_.capabilities)
                  .select_variants(kTierVariantLimits[get_tier_index(get_search_tier(selection_))]);
  for (const StrictProfile& profile : profiles_) {
    if (!profile.worker_index) {
      continue;
    }
    current_profile_ = &profile;
    co_yield elements_of(generate_profile_cases(profile));
    Worker& worker = runner_.get_worker(*profile.worker_index);
    if (const std::optional<Case> any_case = std::exchange(last_launched_case_, std::nullopt);
        any_case && is_described_kernel(worker.get_setup().implementation)) {
      merge_line_coverage(worker, *any_case, line_coverage_);
    }
    worker.stop_process();
  }
  collect_gaps();
  has_ended_ = true;
}

std::generator<Case> StrictPass::generate_profile_cases(const StrictProfile& profile) {
  add_targets(profile);
  // A kernel that uses sub-groups is the most likely to differ, so it is probed first.
  std::vector<SearchTarget*> targets;
  for (SearchTarget& target : targets_) {
    if (supports_target(profile, target.constraints)) {
      std::ranges::stable_sort(target.probes, std::greater(), &ProbeCase::uses_sub_groups);
      targets.push_back(&target);
    }
  }
  std::ranges::stable_sort(targets, std::greater(), [](const SearchTarget* target) {
    return !target->probes.empty() && target->probes.front().uses_sub_groups;
  });
  std::size_t remaining_probe_count =
      profile.role == ProfileRole::fallback ? 0 : get_max_probe_count(selection_);
  for (SearchTarget* target : targets) {
    if (target->has_launched) {
      co_yield elements_of(search_further_profile(*target, profile, remaining_probe_count));
    } else if (!target->has_run || !target->unchecked_cases.empty()) {
      co_yield elements_of(search_first_profile(*target, profile));
    }
  }
}

std::generator<Case> StrictPass::search_first_profile(SearchTarget& target,
                                                      const StrictProfile& profile) {
  Capabilities capabilities = get_capabilities(profile);
  capabilities.hints.variants = variants_.variants;
  CaseMutator mutator(capabilities, target.constraints, selection_);
  const std::vector<Case> seeds = list_seeds(target, mutator);
  if (seeds.empty()) {
    if (!has_case_filter()) {
      target.skip_reason = fmt::format(
          "no case satisfies both the implementation's requirements and the limits of {}",
          profile.name);
    }
    co_return;
  }
  const std::vector<UncheckedCase> earlier_cases = std::exchange(target.unchecked_cases, {});
  CoverageSearch search(mutator, get_target_budget(target), get_strided_matrix_count(selection_));
  co_yield elements_of(run_search(
      replayed_cases_ ? search.generate_listed_cases(seeds) : search.generate_cases(seeds), search,
      target, /*is_first_search=*/true));
  // The cause on the first profile is the most relevant one.
  if (!target.has_launched && !earlier_cases.empty()) {
    target.unchecked_cases = earlier_cases;
  }
  if (target.has_launched) {
    target.searched_profiles.insert(&profile);
    target.cost_predictor = search.get_cost_predictor();
  }
  target.max_buffer_bytes = capabilities.limits.max_buffer_bytes;
}

// Returns a case that the profile of `mutator` supports, and no profile that searched `target`.
std::optional<Case> StrictPass::find_newly_admitted_case(const SearchTarget& target,
                                                         CaseMutator& mutator) const {
  const std::vector<Case> candidates =
      replayed_cases_
          ? list_seeds(target, mutator)
          : CoverageSearch(mutator, get_target_budget(target), /*strided_matrix_count=*/1)
                .list_ladder_steps(target.probes.front().test_case);
  const auto admitted = std::ranges::find_if(candidates, [&](const Case& candidate) {
    return std::ranges::all_of(target.searched_profiles, [&](const StrictProfile* profile) {
      return get_skip_reason(candidate, get_capabilities(*profile)).has_value();
    });
  });
  return admitted == candidates.end() ? std::nullopt : std::optional(*admitted);
}

// The probes are the cases that no earlier profile could run, and the first case of as many kernels
// as the count allows.
std::generator<Case> StrictPass::run_probes(SearchTarget& target, const StrictProfile& profile,
                                            std::size_t& remaining_probe_count,
                                            ProbeResults& results) {
  CaseMutator mutator(get_capabilities(profile), target.constraints, selection_);
  std::vector<UncheckedCase> probes = std::exchange(target.unchecked_cases, {});
  if (profile.role != ProfileRole::fallback) {
    if (const std::optional<Case> admitted = find_newly_admitted_case(target, mutator)) {
      probes.push_back({.test_case = *admitted, .cause = ""});
    }
  }
  const std::size_t new_case_count = probes.size();
  for (const ProbeCase& probe : target.probes | std::views::take(remaining_probe_count)) {
    probes.push_back({.test_case = probe.test_case, .cause = ""});
    --remaining_probe_count;
  }
  for (const auto& [index, probe] : probes | std::views::enumerate) {
    const std::optional<Case> test_case = mutator.change_fields(probe.test_case, {});
    outcome_ = {};
    if (test_case) {
      co_yield *test_case;
      record_outcome(*test_case, target);
    }
    if (!test_case || (!outcome_.feedback.has_run && !outcome_.feedback.has_failed)) {
      if (!probe.cause.empty()) {
        target.unchecked_cases.push_back(probe);
      } else if (outcome_.unchecked_cause && profile.role == ProfileRole::required) {
        add_target_gap(profile, *outcome_.unchecked_cause);
      }
      continue;
    }
    const bool is_new_case = std::cmp_less(index, new_case_count);
    results.has_new_case = results.has_new_case || is_new_case;
    const StrictProfile* const equivalent_profile = find_equivalent_profile(target);
    if (is_new_case || equivalent_profile == &profile) {
      results.differing_cases.emplace_back(*test_case, outcome_.feedback);
      continue;
    }
    results.equivalent_case = results.equivalent_case.value_or(*test_case);
    if (target.failed_profiles.contains(equivalent_profile)) {
      failed_profiles_.insert(&profile);
    }
  }
}

std::generator<Case> StrictPass::search_further_profile(SearchTarget& target,
                                                        const StrictProfile& profile,
                                                        std::size_t& remaining_probe_count) {
  ProbeResults results;
  co_yield elements_of(run_probes(target, profile, remaining_probe_count, results));

  // Only the variants that differ are compiled.
  Capabilities capabilities = get_capabilities(profile);
  std::vector<Case> seeds =
      results.differing_cases | std::views::keys | std::ranges::to<std::vector>();
  if (!capabilities.hints.build_options.empty()) {
    for (const Case& seed : seeds) {
      capabilities.hints.variants.push_back(
          capabilities.hints.get_variant(apply_base_offsets(seed)));
    }
    std::ranges::sort(capabilities.hints.variants);
  }
  CaseMutator mutator(capabilities, target.constraints, selection_);
  SearchBudget budget =
      get_target_budget(target).scale_by(results.has_new_case ? 1 : kFurtherProfileBudgetFactor);
  budget.single_size_seconds = 0;
  CoverageSearch search(mutator, budget, get_strided_matrix_count(selection_),
                        target.cost_predictor);
  const Index max_buffer_bytes = capabilities.limits.max_buffer_bytes;
  if (!seeds.empty()) {
    for (const auto& [test_case, feedback] : results.differing_cases) {
      search.record_feedback(test_case, feedback);
    }
    seeds.append_range(target.failures);
    target.searched_profiles.insert(&profile);
    co_yield elements_of(run_search(replayed_cases_
                                        ? search.generate_listed_cases(list_seeds(target, mutator))
                                        : search.generate_cases(seeds),
                                    search, target, /*is_first_search=*/false));
  } else if (results.equivalent_case && !replayed_cases_ &&
             max_buffer_bytes >= 2 * target.max_buffer_bytes) {
    co_yield elements_of(
        run_search(search.generate_span_cases(*results.equivalent_case, target.max_buffer_bytes),
                   search, target, /*is_first_search=*/false));
  } else {
    co_return;
  }
  target.max_buffer_bytes = std::max(target.max_buffer_bytes, max_buffer_bytes);
}

std::generator<Case> StrictPass::run_search(std::generator<Case> cases, CoverageSearch& search,
                                            SearchTarget& target, bool is_first_search) {
  int rejected_count = 0;
  for (const Case& test_case : cases) {
    co_yield test_case;
    // Host code may test or tune a kernel at its first use. Those launches say nothing about the
    // case, and could use up the budget.
    if (record_outcome(test_case, target) && !outcome_.feedback.has_failed &&
        outcome_.feedback.launches.size() > 1 &&
        !is_described_kernel(runner_.get_workers().front().get_setup().implementation)) {
      is_repeating_case_ = true;
      co_yield test_case;
      record_outcome(test_case, target);
    }
    search.record_feedback(test_case, outcome_.feedback);
    if (is_first_search && outcome_.unchecked_cause) {
      add_unchecked_case(test_case, target);
      if (!target.has_run && ++rejected_count == kMaxInitialRejections) {
        co_return;
      }
    }
  }
}

// The profile that first had the launches of the last job. That is the current one if they are new.
const StrictProfile* StrictPass::find_equivalent_profile(SearchTarget& target) const {
  LaunchSignature signature;
  for (const LaunchCoverage& launch : outcome_.feedback.launches) {
    signature.emplace_back(launch.code_digest, launch.sub_group_size, launch.range);
  }
  return target.searched_signatures.try_emplace(signature, current_profile_).first->second;
}

bool StrictPass::record_outcome(const Case& test_case, SearchTarget& target) {
  const SearchFeedback& feedback = outcome_.feedback;
  if (feedback.has_failed) {
    target.failed_profiles.insert(current_profile_);
    failed_profiles_.insert(current_profile_);
    if (target.failures.size() < kMaxReplayedFailures &&
        target.failure_summaries.insert(outcome_.summary).second) {
      target.failures.push_back(test_case);
    }
  } else if (!feedback.has_run) {
    const bool is_known = !runner_.get_known_failures().get_skip_reason(test_case).empty();
    target.skip_reason =
        is_known || outcome_.unchecked_cause ? target.skip_reason : outcome_.summary;
    return false;
  }
  target.has_run = true;
  target.has_multiplied = target.has_multiplied || (feedback.has_run && test_case.reads_inputs());
  target.has_launched = target.has_launched || !feedback.launches.empty();
  bool has_new_kernel = false;
  bool uses_sub_groups = false;
  for (const LaunchCoverage& launch : feedback.launches) {
    has_new_kernel |= target.code_digests.insert(launch.code_digest).second;
    uses_sub_groups |= launch.sub_group_size != 0;
  }
  if (has_new_kernel && !std::ranges::contains(target.probes, test_case, &ProbeCase::test_case)) {
    target.probes.push_back({.test_case = test_case, .uses_sub_groups = uses_sub_groups});
    find_equivalent_profile(target);
  }
  return has_new_kernel;
}

// Keeps one case for each cause and variant. Once a kernel has run, a case that exceeds the default
// step budget was only mispredicted, and one with a huge buffer may exceed any limit.
void StrictPass::add_unchecked_case(const Case& test_case, SearchTarget& target) const {
  constexpr Index kMaxRequiredBufferBytes = Index{16} << 20;
  const std::string cause = outcome_.unchecked_cause.value_or("");
  const auto get_variant = [&](const Case& other) {
    return primary_target_.capabilities.hints.get_variant(apply_base_offsets(other));
  };
  const bool has_variant_run = std::ranges::any_of(target.probes, [&](const ProbeCase& probe) {
    return get_variant(probe.test_case) == get_variant(test_case);
  });
  const bool is_optional = (has_variant_run || replayed_cases_) &&
                           (is_over_default_step_budget(cause) ||
                            get_max_buffer_bytes(test_case) > kMaxRequiredBufferBytes);
  // A library may reject an empty size on every device.
  const bool is_empty = test_case.m == 0 || test_case.n == 0 || test_case.k == 0;
  if (!is_optional && !(is_empty && target.has_run) &&
      std::ranges::none_of(target.unchecked_cases, [&](const UncheckedCase& other) {
        return other.cause == cause && get_variant(other.test_case) == get_variant(test_case);
      })) {
    target.unchecked_cases.push_back({.test_case = test_case, .cause = cause});
  }
}

}  // namespace gemmcheck
