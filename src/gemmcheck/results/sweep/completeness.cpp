#include "results/sweep/completeness.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "support/strings.hpp"

namespace gemmcheck {
namespace {

constexpr std::size_t kMaxListedShards = 64;

// Equal for all shards of one plan on one implementation, regardless of the device.
auto make_shard_set_key(const JournalHeader& header) {
  const PlanSummary plan = header.plan.value_or(PlanSummary());
  const TestTarget& test_target = header.test_targets.front();
  return std::tuple(plan.digest, plan.shard.count, header.seed, test_target.target.implementation,
                    test_target.target.content_hash, test_target.options);
}

std::string_view describe_termination(std::optional<TerminationReason> termination_reason) {
  if (!termination_reason) {
    return "it was killed or is still running";
  }
  switch (*termination_reason) {
    case TerminationReason::interrupted: return "it was interrupted";
    case TerminationReason::fail_fast: return "it stopped at a failure";
    case TerminationReason::budget: return "its --budget was exhausted";
    case TerminationReason::finished: break;
  }
  return "some cases were not run";
}

std::optional<std::string> describe_incomplete_journal(const JournalSummary& journal) {
  if (!journal.header) {
    return fmt::format("{} is empty: its run never started", quote_text(journal.path));
  }
  const auto& plan = journal.header->plan;
  if (plan && journal.planned_result_count > plan->case_count) {
    return fmt::format("{} has {} records for {} cases", quote_text(journal.path),
                       journal.planned_result_count, plan->case_count);
  }
  if (plan && plan->has_strict_search && journal.planned_result_count == plan->case_count &&
      journal.termination_reason != TerminationReason::finished) {
    return fmt::format("{} is unfinished: {} lacks part of the strict pass; {}",
                       journal.format_title(), quote_text(journal.path),
                       describe_termination(journal.termination_reason));
  }
  // A run without a plan is complete even if it stops at a failure.
  if (plan ? journal.planned_result_count == plan->case_count && journal.termination_reason
           : journal.termination_reason &&
                 journal.termination_reason != TerminationReason::interrupted) {
    return std::nullopt;
  }
  return fmt::format("{} is unfinished: {} has {}{} cases; {}", journal.format_title(),
                     quote_text(journal.path), journal.planned_result_count,
                     plan ? fmt::format(" of {}", plan->case_count) : "",
                     describe_termination(journal.termination_reason));
}

// A plan may run once on each of several devices, so all shards must have the same journal count.
std::optional<std::string> find_missing_shards(const std::vector<const JournalHeader*>& shard_set) {
  const JournalHeader& header = *shard_set.front();
  std::vector<Index> shard_counts(header.plan->shard.count);
  for (const JournalHeader* shard_header : shard_set) {
    ++shard_counts[shard_header->plan->shard.index];
  }
  const Index run_count = std::ranges::max(shard_counts);
  std::vector<std::string> missing;
  for (std::size_t index = 0; index < shard_counts.size(); ++index) {
    if (shard_counts[index] < run_count) {
      missing.push_back(fmt::format("{}/{}", index, shard_counts.size()));
    }
  }
  if (missing.empty()) {
    return std::nullopt;
  }
  const std::size_t count = missing.size();
  if (count > kMaxListedShards) {
    missing.resize(kMaxListedShards);
    missing.push_back(fmt::format("and {} more", count - kMaxListedShards));
  }
  return fmt::format("missing shard{} {} of {} ({} cases, seed {}){}", count == 1 ? "" : "s",
                     join_strings(missing, ", "), header.plan->title, header.plan->total_case_count,
                     header.seed,
                     run_count > 1 ? fmt::format(", in one of its {} runs", run_count) : "");
}

}  // namespace

std::string JournalSummary::format_title() const {
  return header->plan ? header->plan->format_shard_title() : header->kind;
}

bool JournalSummary::is_duplicate_of(const JournalSummary& other) const {
  const auto get_target_key = [](const TestTarget& test_target) {
    return std::tie(test_target.command, test_target.target.device, test_target.target.driver);
  };
  return other.header && header->host == other.header->host &&
         format_title() == other.format_title() &&
         make_shard_set_key(*header) == make_shard_set_key(*other.header) &&
         std::ranges::equal(header->test_targets, other.header->test_targets, {}, get_target_key,
                            get_target_key);
}

std::vector<std::string> find_incomplete_runs(std::span<const JournalSummary> journals) {
  std::map<decltype(make_shard_set_key({})), std::vector<const JournalHeader*>> shard_sets;
  for (const JournalSummary& journal : journals) {
    if (journal.header && journal.header->plan) {
      shard_sets[make_shard_set_key(*journal.header)].push_back(&*journal.header);
    }
  }
  std::vector<std::string> gaps;
  for (const auto& [key, shard_set] : shard_sets) {
    if (auto gap = find_missing_shards(shard_set)) {
      gaps.push_back(std::move(*gap));
    }
  }
  for (const JournalSummary& journal : journals) {
    if (auto gap = describe_incomplete_journal(journal)) {
      gaps.push_back(std::move(*gap));
    }
  }
  return gaps;
}

}  // namespace gemmcheck
