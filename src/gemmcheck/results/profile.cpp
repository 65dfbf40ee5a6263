#include "results/profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "case/geometry.hpp"
#include "plan/factors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

// A condition that holds for an entire group is reported if the fraction of the run that satisfies
// it is below kMaxRunFraction, and a random group of that size would satisfy it with a probability
// below kSignificanceLevel.
constexpr double kMaxRunFraction = 0.9;
constexpr double kSignificanceLevel = 1e-3;

std::vector<CoverageFactor> make_reportable_factors(const FactorLevels& choices) {
  std::vector<CoverageFactor> factors = make_factors(choices);
  for (CoverageFactor& factor : factors) {
    std::erase_if(factor.conditions, [](const NamedCondition& item) { return !item.is_reported; });
  }
  std::erase_if(factors, [](const CoverageFactor& factor) { return factor.conditions.empty(); });
  return factors;
}

const std::vector<CoverageFactor>& get_cached_factors(
    const std::pair<GemmType, std::string>& type_and_path) {
  static std::map<std::pair<GemmType, std::string>, std::vector<CoverageFactor>> tables;
  std::vector<CoverageFactor>& table = tables[type_and_path];
  if (table.empty()) {
    FactorLevels choices;
    choices.add_type_and_path(type_and_path.first, type_and_path.second);
    table = make_reportable_factors(choices);
  }
  return table;
}

}  // namespace

void CaseProfile::add_case(const Case& test_case) {
  const Case effective_case = apply_base_offsets(test_case);
  const TypeAndPath key{test_case.type, test_case.path.to_string_view()};
  std::vector<Index>& counts = counts_[key];
  std::size_t next_index = 0;
  for (const CoverageFactor& factor : get_cached_factors(key)) {
    const Index value = factor.get_value(effective_case);
    counts.resize(std::max(counts.size(), next_index + factor.conditions.size()));
    for (const NamedCondition& condition : factor.conditions) {
      counts[next_index++] += condition.is_satisfied_by(value) ? 1 : 0;
    }
  }
  const std::array sizes{test_case.m, test_case.n, test_case.k};
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    min_sizes_[index] = std::min(min_sizes_[index], sizes[index]);
    max_sizes_[index] = std::max(max_sizes_[index], sizes[index]);
  }
  ++case_count_;
}

void CaseProfile::add_case(const CaseProfile& other) {
  for (const auto& [key, other_counts] : other.counts_) {
    std::vector<Index>& counts = counts_[key];
    counts.resize(other_counts.size());
    std::ranges::transform(counts, other_counts, counts.begin(), std::plus{});
  }
  for (std::size_t index = 0; index < min_sizes_.size(); ++index) {
    min_sizes_[index] = std::min(min_sizes_[index], other.min_sizes_[index]);
    max_sizes_[index] = std::max(max_sizes_[index], other.max_sizes_[index]);
  }
  case_count_ += other.case_count_;
}

std::map<std::string, Index> CaseProfile::count_cases_by_condition() const {
  std::map<std::string, Index> by_text;
  for (const auto& [key, counts] : counts_) {
    std::size_t next_index = 0;
    for (const CoverageFactor& factor : get_cached_factors(key)) {
      for (const NamedCondition& condition : factor.conditions) {
        by_text[condition.to_string(factor.name)] += counts[next_index++];
      }
    }
  }
  return by_text;
}

std::vector<std::string> CaseProfile::find_distinctive_conditions(
    const CaseProfile& run_profile) const {
  FactorLevels choices;
  for (const auto& [key, counts] : run_profile.counts_) {
    choices.add_type_and_path(key.first, key.second);
  }
  std::map<std::string, Index> group_counts = count_cases_by_condition();
  std::map<std::string, Index> run_counts = run_profile.count_cases_by_condition();
  std::vector<std::string> found;
  const bool has_batches =
      group_counts["batch > 1"] + group_counts["batch2 > 1"] + group_counts["experts > 1"] > 0;
  for (const CoverageFactor& factor : make_reportable_factors(choices)) {
    if (!has_batches && (factor.name.starts_with("stride") || factor.name.starts_with("share"))) {
      continue;  // a single product does not use these fields
    }
    // The conditions that hold for the entire group, each with the number of the run's cases that
    // satisfy it. Negations are listed last, so that one is selected only if it is strictly rarer.
    std::vector<std::pair<Index, std::string>> shared;
    std::vector<std::pair<Index, std::string>> negations;
    std::vector<std::string> present;  // satisfied by part of the group
    for (const NamedCondition& condition : factor.conditions) {
      const std::string text = condition.to_string(factor.name);
      if (group_counts[text] == case_count_) {
        shared.emplace_back(run_counts[text], text);
      } else if (group_counts[text] == 0) {
        negations.emplace_back(run_profile.case_count_ - run_counts[text],
                               condition.make_negation().to_string(factor.name));
      } else {
        present.push_back(text);
      }
    }
    if (!factor.is_numeric_field && present.size() == 2 &&
        group_counts[present[0]] + group_counts[present[1]] == case_count_) {
      shared.emplace_back(run_counts[present[0]] + run_counts[present[1]],
                          join_strings(present, " || "));
    }
    shared.insert(shared.end(), negations.begin(), negations.end());
    shared.emplace_back(run_profile.case_count_, "");
    const auto [matching_count, rarest] =
        std::ranges::min(shared, {}, [](auto& item) { return item.first; });
    const double fraction = to_double(matching_count) / to_double(run_profile.case_count_);
    if (fraction < kMaxRunFraction &&
        std::pow(fraction, to_double(case_count_)) < kSignificanceLevel) {
      found.push_back(rarest);
    }
  }
  return found;
}

std::string CaseProfile::format_size_ranges() const {
  const auto format_range = [&](std::size_t index) {
    return min_sizes_[index] == max_sizes_[index]
               ? std::to_string(min_sizes_[index])
               : fmt::format("{}..{}", min_sizes_[index], max_sizes_[index]);
  };
  return fmt::format("m {}, n {}, k {}", format_range(0), format_range(1), format_range(2));
}

}  // namespace gemmcheck
