#include "plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "case/exactness.hpp"
#include "case/geometry.hpp"
#include "case/io/text.hpp"
#include "case/support_checks.hpp"
#include "plan/conditions.hpp"
#include "plan/coverage.hpp"
#include "plan/emulated.hpp"
#include "plan/grid.hpp"
#include "plan/shard.hpp"
#include "plan/smoke.hpp"
#include "plan/strategies/generate.hpp"
#include "plan/variants.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

class PlanBuilder {
 public:
  PlanBuilder(const CaseSelection& selection, const Capabilities& capabilities)
      : selection_(selection), capabilities_(capabilities) {}

  Plan plan_user_cases() && {
    const ParameterGrid grid(selection_.axes);
    const CaseFile& file = selection_.file;
    validate_case_count(grid.size() * std::ssize(file.rows));
    const FieldValues defaults = selection_.defaults.value_or(get_default_fields(capabilities_));
    const FieldValues file_defaults = apply_overlay(defaults, get_file_defaults(selection_.axes));
    SkippedRows skipped = file.skipped;
    for (const CaseRow& row : file.rows) {
      for (Index index = 0; index < grid.size(); ++index) {
        const Case test_case = row.to_case(grid.get_point(index), file_defaults);
        const std::optional<ValidationError> error = validate_case(test_case);
        if (!selection_.is_manually_authored() && (error || is_too_large(test_case))) {
          skipped[error ? error->message
                        : fmt::format("a buffer would be larger than the device allows "
                                      "(CL_DEVICE_MAX_MEM_ALLOC_SIZE is {})",
                                      capabilities_.limits.max_buffer_bytes)]
              .push_back(row.line);
        } else if (error) {
          throw file.make_error(row, *error);
        } else {
          add_user_case(test_case);
        }
      }
    }
    record_file_summary(skipped, file_defaults);
    for (Index index = 0; index < grid.size() && file.empty(); ++index) {
      add_user_case(resolve_case(apply_overlay(defaults, grid.get_point(index))));
    }
    return std::move(plan_);
  }

  Plan plan_tier(Tier tier) && {
    validate_conditions(capabilities_);
    const VariantPool pool(capabilities_);
    plan_.variants = {std::ssize(pool), pool.is_exhaustive()};
    // Each tier is built on the one below, and so contains it.
    for (const Tier part : kTiers) {
      if (!selection_.is_smoke && includes_tier(tier, part)) {
        add_tier(part, pool.select_variants(kTierVariantLimits[get_tier_index(part)]));
      }
    }
    if (selection_.is_emulated) {
      keep_smallest_cases(plan_.cases, tier, capabilities_.hints);
      seen_.clear();
      for (const PlannedCase& planned_case : plan_.cases) {
        seen_.insert(hash_case(planned_case.test_case));
      }
    }
    if (selection_.is_smoke || selection_.is_emulated) {
      add_smoke_plan(tier, pool.select_variants(kTierVariantLimits[get_tier_index(tier)]));
    }
    apply_flags();
    if (selection_.generates_cases && !selection_.is_smoke) {
      record_generated_coverage();
    }
    return std::move(plan_);
  }

 private:
  static void validate_case_count(Index count) {
    if (count > kMaxCases) {
      throw InputError(fmt::format("these flags give {} cases; the limit is {}", count, kMaxCases));
    }
  }

  void record_file_summary(const SkippedRows& skipped, const FieldValues& file_defaults) {
    constexpr std::size_t kMaxListedLines = 8;
    const CaseFile& file = selection_.file;
    for (const auto& [reason, lines] : selection_.shard.index == 0 ? skipped : SkippedRows()) {
      const auto shown = std::span(lines).first(std::min(lines.size(), kMaxListedLines));
      plan_.skipped_rows[fmt::format("{}:{}{}: {}", file.name, join_strings(shown, ","),
                                     lines.size() > kMaxListedLines ? ",..." : "", reason)] =
          std::ssize(lines);
    }

    std::vector<std::string> assumed;
    for (const FieldId id : {FieldId::type, FieldId::layout, FieldId::transa, FieldId::transb,
                             FieldId::alpha, FieldId::beta}) {
      const std::size_t index = get_field_index(id);
      const auto has_field = [&](const CaseRow& row) { return row.has_field(index); };
      if (selection_.axes[index].empty() && !std::ranges::all_of(file.rows, has_field)) {
        assumed.push_back(
            fmt::format("--{} {}", to_string(id),
                        get_fields()[index].format_value(resolve_case(file_defaults))));
      }
    }
    if (!assumed.empty() && file.is_external) {
      plan_.assumptions = fmt::format("{}: assuming {} where it does not say\n", file.name,
                                      join_strings(assumed, " "));
    }
  }

  void drop_case(std::map<std::string, Index>& counts, const Case& test_case,
                 std::string_view reason) {
    ++counts[std::string(reason)];
    if (selection_.explain) {
      plan_.dropped_cases.push_back({test_case, std::string(reason)});
    }
  }

  bool is_too_large(const Case& test_case) const {
    return get_max_buffer_bytes(test_case) > capabilities_.limits.max_buffer_bytes;
  }

  void add_user_case(const Case& test_case) {
    if (const auto error = validate_case(test_case)) {
      throw InputError(error->message);
    }
    if (is_too_large(test_case)) {
      throw InputError(fmt::format(
          "{} needs a buffer of {} bytes; the device allows {} (CL_DEVICE_MAX_MEM_ALLOC_SIZE)",
          format_case_line(test_case), get_max_buffer_bytes(test_case),
          capabilities_.limits.max_buffer_bytes));
    }
    const filters::FilterDecision decision =
        filters::apply_rules(selection_.tier.value_or(Tier::full), test_case);
    if (decision.is_kept) {
      plan_.cases.push_back({test_case, decision.rule.empty() ? "given" : decision.rule});
    } else {
      drop_case(plan_.dropped, test_case, decision.rule);
    }
  }

  void add_unique_case(const PlannedCase& planned_case) {
    if (seen_.insert(hash_case(planned_case.test_case)).second) {
      plan_.cases.push_back(planned_case);
    }
  }

  Capabilities restrict_to_variants(const VariantSelection& choice) const {
    Capabilities capabilities = capabilities_;
    capabilities.hints.variants = choice.variants;
    // The search of the strict pass forces the paths.
    if (selection_.is_emulated) {
      capabilities.hints.paths.clear();
      capabilities.hints.thresholds.clear();
    }
    return capabilities;
  }

  // An implementation's conditions may allow so few cases that a strategy draws duplicates. A
  // duplicate gets a new seed, so that it tests different data.
  void add_reseeded_case(PlannedCase planned_case) {
    constexpr Index kMaxRepeatSeeds = 256;
    // Thousands of cases then share a few shapes, and most differ only in seeds and placements.
    if (has_shape_variants(capabilities_.hints)) {
      Case key = planned_case.test_case;
      std::tie(key.placement, key.buffers) = std::tuple(Case().placement, Case().buffers);
      key.seed = is_directed(key.data) ? key.seed : 0;  // the seeds of directed data are a sweep
      if (repeats_[hash_case(key)]++ == 0) {
        add_unique_case(planned_case);
      }
      return;
    }
    const bool may_repeat =
        !capabilities_.interface.conditions.empty() || !capabilities_.hints.build_options.empty();
    if (may_repeat && seen_.contains(hash_case(planned_case.test_case))) {
      planned_case.test_case.seed =
          std::min(++repeats_[hash_case(planned_case.test_case)], kMaxRepeatSeeds - 1);
    }
    add_unique_case(planned_case);
  }

  // Returns the seed of the seed-dependent cases: the first value of --seed, or 0.
  Index get_run_seed() const {
    const GridAxis& seeds = selection_.axes[get_field_index(FieldId::seed)];
    return seeds.empty() ? 0 : std::get<Index>(seeds[0]);
  }

  void add_smoke_plan(Tier tier, const VariantSelection& choice) {
    for (const auto& cases :
         {make_smoke_cases(tier, restrict_to_variants(choice)), choice.examples}) {
      for (const Case& test_case : cases) {
        add_unique_case({test_case, "lean"});
      }
    }
  }

  void add_tier(Tier tier, const VariantSelection& choice) {
    const Capabilities capabilities = restrict_to_variants(choice);
    plan_.dropped.clear();
    plan_.unsupported.clear();
    plan_.dropped_cases.clear();
    for (const ParameterGrid& grid : get_tier_grids(tier)) {
      for (Index index = 0; index < grid.size(); ++index) {
        add_grid_case(tier, capabilities, resolve_case(grid.get_point(index)));
      }
    }
    if (selection_.generates_cases) {
      for (const PlannedCase& planned_case :
           generate_cases(tier, capabilities, get_run_seed(), choice.examples)) {
        add_reseeded_case(planned_case);
      }
    }
  }

  // Grids specify no scalars, epilogue or experts, so these come from the implementation's
  // capabilities.
  void add_grid_case(Tier tier, const Capabilities& capabilities, Case test_case) {
    if (capabilities.interface.requires_experts()) {
      test_case = set_field(test_case, FieldId::experts, Index{2});
    }
    test_case.bias = capabilities.interface.biases.front();
    test_case.activation = is_complex(test_case.type) ? ActivationFunction::none
                                                      : capabilities.interface.activations.front();
    test_case.alpha = capabilities_.interface.fixed_alpha.value_or(test_case.alpha);
    test_case.beta = capabilities_.interface.fixed_beta.value_or(test_case.beta);
    test_case.data = get_default_data(test_case);
    const filters::FilterDecision decision = filters::apply_rules(tier, test_case);
    if (!decision.is_kept) {
      drop_case(plan_.dropped, test_case, decision.rule);
    } else if (const auto reason = check_support(test_case, capabilities)) {
      drop_case(plan_.unsupported, test_case, *reason);
    } else {
      add_unique_case({test_case, decision.rule.empty() ? "grid" : decision.rule});
    }
  }

  void apply_flags() {
    GridAxes selecting = selection_.axes;
    GridAxes overriding;
    for (std::size_t index = 0; index < kFieldCount; ++index) {
      if (get_fields()[index].is_override) {
        std::swap(selecting[index], overriding[index]);
      }
    }
    const auto is_excluded = [&](const auto& entry) {
      const Case& test_case = entry.test_case;
      return !matches_axes(selecting, apply_base_offsets(test_case)) ||
             std::max({test_case.m, test_case.n, test_case.k}) >
                 selection_.max_size.value_or(kMaxIndex);
    };
    std::erase_if(plan_.cases, is_excluded);
    std::erase_if(plan_.dropped_cases, is_excluded);
    if (!std::ranges::all_of(overriding, &GridAxis::empty)) {
      apply_overrides(ParameterGrid(overriding));
    }
  }

  void apply_overrides(const ParameterGrid& variations) {
    validate_case_count(variations.size() * std::ssize(plan_.cases));
    std::vector<PlannedCase> base_cases;
    base_cases.swap(plan_.cases);
    seen_.clear();
    for (Index point = 0; point < variations.size(); ++point) {
      const FieldValues settings = variations.get_point(point);
      for (PlannedCase planned_case : base_cases) {
        const Index case_seed = std::exchange(planned_case.test_case.seed, 0);
        for (std::size_t index = 0; index < kFieldCount; ++index) {
          if (!std::holds_alternative<DefaultValue>(settings[index])) {
            get_fields()[index].set(planned_case.test_case, settings[index]);
          }
        }
        planned_case.test_case.seed ^= case_seed;
        if (planned_case.test_case.special != SpecialValue::none &&
            has_zeros(planned_case.test_case.data)) {
          planned_case.test_case.data = get_default_data(planned_case.test_case);
          planned_case.test_case.scale = ScaleMode::none;
          if (validate_case(planned_case.test_case)) {
            continue;  // the sums were in range only because of the zeros
          }
        }
        add_unique_case(planned_case);
      }
    }
  }

  void record_generated_coverage() {
    TupleCoverage coverage(capabilities_, 2);
    for (const PlannedCase& planned_case : plan_.cases) {
      if (!planned_case.is_generated) {
        coverage.add_case_tuples(planned_case.test_case);
      }
    }
    const Index before = coverage.get_tuple_count();
    for (const PlannedCase& planned_case : plan_.cases) {
      if (planned_case.is_generated) {
        coverage.add_case_tuples(planned_case.test_case);
        ++plan_.generated[std::string(planned_case.reason)];
      }
    }
    plan_.coverage = {before, coverage.get_tuple_count()};
  }

  const CaseSelection& selection_;
  const Capabilities& capabilities_;
  Plan plan_;
  std::unordered_set<std::uint64_t> seen_;
  std::unordered_map<std::uint64_t, Index> repeats_;
};

}  // namespace

bool CaseSelection::is_tier_selection() const {
  const auto is_given = [&](FieldId id) { return !axes[get_field_index(id)].empty(); };
  return file.empty() && !(is_given(FieldId::m) && is_given(FieldId::n) && is_given(FieldId::k));
}

ColumnSet Plan::get_required_columns() const {
  ColumnSet required = ColumnSet::basic;
  for (const PlannedCase& planned_case : cases) {
    required = std::max(required, gemmcheck::get_required_columns(planned_case.test_case));
  }
  return required;
}

Plan make_plan(const CaseSelection& selection, const Capabilities& capabilities) {
  Plan plan =
      selection.is_tier_selection()
          ? PlanBuilder(selection, capabilities).plan_tier(selection.tier.value_or(Tier::short_))
          : PlanBuilder(selection, capabilities).plan_user_cases();
  plan.total = std::ssize(plan.cases);
  for (const PlannedCase& planned_case : plan.cases) {
    plan.digest = 31 * plan.digest + hash_case(planned_case.test_case);
  }
  select_shard(plan.cases, selection.shard);
  if (selection.orders_by_coverage) {
    sort_by_coverage_gain(plan.cases, capabilities);
  }
  return plan;
}

}  // namespace gemmcheck
