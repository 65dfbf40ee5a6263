#include "search/mutator.hpp"

#include <algorithm>
#include <utility>

#include "case/comparison_mode.hpp"
#include "case/constraint_solver.hpp"
#include "case/exactness.hpp"
#include "case/geometry.hpp"
#include "case/support_checks.hpp"

namespace gemmcheck {
namespace {

// Larger operands of a condition are addresses or data, and not functions of the sizes.
constexpr Index kMaxOperandMagnitude = Index{1} << 31;
// Operands that are equal in this many samples are assumed not to depend on the sizes.
constexpr int kMinSamplesOfConstant = 8;

constexpr int kScheduledPercent = 50;
constexpr Index kMaxScheduleSeed = 64;

// The values of a field that is compared with `other`, directly or by its remainder. Those that are
// multiples of `value` also keep any divisibility that an enclosing condition requires.
std::vector<Index> list_compared_values(Index value, Index other, Index modulus) {
  if (modulus != 0) {
    const Index next_multiple = round_up(std::max<Index>(value, 1), modulus);
    return {next_multiple + other, value + 1, std::lcm(value, modulus)};
  }
  return {other, other + 1, other - 1, round_up(other + 1, std::max<Index>(value, 1))};
}

// The values of a size at which the operands would meet, if one were linear in that size.
std::vector<Index> list_extrapolated_values(Index value, Index left, Index right) {
  const auto [low, high] = std::minmax(left, right);
  std::vector<Index> values{value + (high - low) + 1, value + (high - low)};
  if (low > 0) {
    values.insert(values.end(), {value * (high / low + 1), value * high / low, value * low / high});
  } else {
    values.insert(values.end(), {value * 4, value - (high - low)});
  }
  return values;
}

}  // namespace

CaseMutator::CaseMutator(Capabilities capabilities, const CaseConstraints& target,
                         const CaseSelection& selection)
    : capabilities_(std::move(capabilities)),
      target_(target),
      selection_(selection),
      generator_(capabilities_, 0) {}

FieldId CaseMutator::get_batch_field() const {
  return capabilities_.interface.can_vary_field(FieldId::batch) ? FieldId::batch : FieldId::batch2;
}

// --seed is ignored, so that runs with different seeds can be compared case by case.
void CaseMutator::apply_selected_values(Case& test_case) {
  for (const FieldId field : kEnumValues<FieldId>) {
    if (field != FieldId::seed && !matches_axis(selection_.axes, field, test_case)) {
      const GridAxis& axis = selection_.axes[get_field_index(field)];
      test_case = set_field(test_case, field, axis[get_random().draw_integer(0, axis.size() - 1)]);
    }
  }
}

bool CaseMutator::is_selected(const Case& test_case) const {
  const Case call = apply_base_offsets(test_case);
  return std::max({call.m, call.n, call.k}) <= selection_.max_size.value_or(kMaxIndex) &&
         std::ranges::all_of(kEnumValues<FieldId>, [&](FieldId field) {
           return field == FieldId::seed || matches_axis(selection_.axes, field, call);
         });
}

std::optional<Case> CaseMutator::complete_case(Case test_case,
                                               std::span<const FieldId> pinned_fields) {
  apply_selected_values(test_case);
  if (could_overflow_index(test_case) ||
      !satisfy_constraints(test_case, capabilities_, get_random(), pinned_fields)) {
    return std::nullopt;
  }
  // The parent's data may be infeasible at other sizes or scalars.
  Case with_default_data = test_case;
  with_default_data.scale = ScaleMode::none;
  with_default_data.terms = 0;
  with_default_data.data = get_default_data(with_default_data);
  for (const Case& candidate : {test_case, with_default_data}) {
    if (!validate_case(candidate) && is_selected(candidate) &&
        !get_skip_reason(candidate, capabilities_) &&
        select_comparison_mode(candidate, capabilities_.get_arithmetic(candidate.type)) !=
            ComparisonMode::cannot_judge) {
      return candidate;
    }
  }
  return std::nullopt;
}

std::optional<Case> CaseMutator::make_minimal_case() {
  constexpr int kAttemptCount = 8;
  const GemmInterface& interface = capabilities_.interface;
  CaseConstraints constraints = target_;
  constraints.sizes = make_exact_sizes({.m = 1, .n = 1, .k = 1});
  constraints.storage = StorageConstraint::packed;
  constraints.experts = interface.requires_experts() ? 2 : 0;
  constraints.layout = interface.layouts.front();
  constraints.transa = interface.transa.front();
  constraints.transb = interface.transb.front();
  constraints.alpha = interface.fixed_alpha.value_or(Scalar{.re = 2});
  constraints.beta = interface.fixed_beta.value_or(Scalar{.re = 3});
  std::optional<Case> smallest;
  for (int attempt = 0; attempt < kAttemptCount; ++attempt) {
    std::optional<Case> drawn = generator_.draw_constrained_case(constraints);
    if (drawn) {
      drawn->placement = MemoryPlacement::guarded;
      drawn = complete_case(*drawn, {});
    } else {
      constraints = target_;
    }
    if (drawn &&
        (!smallest || drawn->m + drawn->n + drawn->k < smallest->m + smallest->n + smallest->k)) {
      smallest = drawn;
    }
  }
  return smallest;
}

std::optional<Case> CaseMutator::change_fields(const Case& parent,
                                               std::span<const FieldChange> changes) {
  const Shape multiples = capabilities_.interface.get_size_multiples();
  Case changed = parent;
  std::vector<FieldId> pinned_fields;
  for (auto [field, value] : changes) {
    if (auto* const number = std::get_if<Index>(&value);
        number != nullptr && find_integer_member(parent, field) != nullptr) {
      const Index min_value = std::ranges::contains(kOffsets, field) ? 0 : 1;
      if (*number < min_value || *number > kMaxIndex ||
          !capabilities_.interface.can_vary_field(field)) {
        return std::nullopt;
      }
      *number = round_up(*number, field == FieldId::m   ? multiples.m
                                  : field == FieldId::n ? multiples.n
                                  : field == FieldId::k ? multiples.k
                                                        : 1);
    }
    changed = set_field(changed, field, value);
    pinned_fields.push_back(field);
  }
  std::vector<BuildVariant> variants;
  if (!capabilities_.hints.build_options.empty()) {
    variants.push_back(capabilities_.hints.get_variant(apply_base_offsets(parent)));
  }
  std::swap(variants, capabilities_.hints.variants);
  const std::optional<Case> result = complete_case(changed, pinned_fields);
  std::swap(variants, capabilities_.hints.variants);
  return result;
}

std::optional<Case> CaseMutator::change_field(const Case& parent, FieldId field,
                                              const FieldValue& value) {
  return change_fields(parent, std::array{FieldChange{.field = field, .value = value}});
}

Index CaseMutator::draw_schedule() {
  return get_random().draw_bool(kScheduledPercent) ? get_random().draw_integer(1, kMaxScheduleSeed)
                                                   : 0;
}

std::optional<Case> CaseMutator::redraw_fields(const Case& parent, Shape shape,
                                               StorageConstraint storage) {
  CaseConstraints constraints = target_;
  constraints.sizes = make_exact_sizes(shape);
  constraints.storage = storage;
  constraints.batch_shape = {.batch = parent.batch,
                             .share = parent.share,
                             .batch2 = parent.batch2,
                             .share2 = parent.share2};
  constraints.experts = parent.experts;
  // Libraries convert between layouts by swapping m and n.
  constraints.layout = get_random().choose_element(capabilities_.interface.layouts);
  if (constraints.layout != parent.layout && get_random().draw_bool(75)) {
    std::swap(constraints.sizes[0], constraints.sizes[1]);
  }
  if (get_random().draw_bool(3)) {
    constraints = generator_.make_degenerate_constraints(constraints);
  }
  std::optional<Case> drawn = generator_.draw_constrained_case(constraints);
  if (!drawn) {
    return std::nullopt;
  }
  drawn->schedule = draw_schedule();
  return complete_case(*drawn, kSizes);
}

Index CaseMutator::draw_size_near(Index size) {
  RandomGenerator& random = get_random();
  const Index power = Index{1} << random.draw_integer(1, 8);
  const auto neighbour = random.choose_element<Index>({-1, 1});
  const auto step = random.choose_element<Index>({1, 2, 3, 4, 8, 16, 32, 64});
  const Index multiple = random.choose_element<Index>({3, 3, 5, 6, 7}) << random.draw_integer(0, 5);
  const Index tiny = random.draw_integer(1, 8);
  const Index small = random.draw_integer(1, 72);
  const Index medium = random.draw_integer(1, 300);
  return std::max<Index>(
      1,
      random.choose_element({power, power + neighbour, size + step, size + step, size - step,
                             2 * size, 3 * size, size / 2, multiple, tiny, small, small, medium}));
}

Case CaseMutator::draw_batch(Case test_case) {
  const GemmInterface& interface = capabilities_.interface;
  BatchShape shape{.batch = get_random().draw_integer(1, 5), .share = 1, .batch2 = 1, .share2 = 1};
  if (interface.supports_grouped_batches && get_random().draw_bool(70)) {
    shape = get_random().choose_element(kDistinctBatchShapes);
  }
  if (std::ranges::contains(interface.batched_types, test_case.type)) {
    std::tie(test_case.batch, test_case.share, test_case.batch2, test_case.share2) =
        std::tie(shape.batch, shape.share, shape.batch2, shape.share2);
  }
  if (interface.supports_experts()) {
    test_case.experts = interface.requires_experts() || get_random().draw_bool(50)
                            ? get_random().draw_integer(1, 9)
                            : 0;
  }
  return test_case;
}

std::optional<Case> CaseMutator::draw_mutation(const Case& parent) {
  enum class MutationKind { resize, resize_and_redraw, redraw, rebatch };
  constexpr WeightedChoice<MutationKind> kMutationWeights[] = {
      {.choice = MutationKind::resize, .weight = 3},
      {.choice = MutationKind::resize_and_redraw, .weight = 8},
      {.choice = MutationKind::redraw, .weight = 2},
      {.choice = MutationKind::rebatch, .weight = 2}};
  RandomGenerator& random = get_random();
  const MutationKind kind = random.choose_weighted(kMutationWeights);
  std::array sizes{parent.m, parent.n, parent.k};
  // A nonempty subset of m, n and k.
  const Index resized_mask = kind == MutationKind::redraw ? 0 : random.draw_integer(1, 7);
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    if ((resized_mask >> index & 1) != 0 || sizes[index] == 0) {
      sizes[index] = draw_size_near(sizes[index]);
    }
  }
  if (kind == MutationKind::resize) {
    return change_fields(parent,
                         std::to_array<FieldChange>({{FieldId::m, sizes[0]},
                                                     {FieldId::n, sizes[1]},
                                                     {FieldId::k, sizes[2]},
                                                     {FieldId::schedule, draw_schedule()}}));
  }
  const StorageConstraint storage = random.choose_element(
      {StorageConstraint::packed, StorageConstraint::simple, StorageConstraint::unaligned,
       StorageConstraint::unrestricted, StorageConstraint::unrestricted});
  return redraw_fields(kind == MutationKind::rebatch ? draw_batch(parent) : parent,
                       {.m = sizes[0], .n = sizes[1], .k = sizes[2]}, storage);
}

std::vector<FieldChange> CaseMutator::list_condition_changes(const ConditionGoal& goal) const {
  const Case& parent = goal.sample->test_case;
  const auto& [was_false, was_true, left, right, modulus] = goal.condition;
  std::vector<FieldChange> changes;
  const auto add_values = [&](FieldId field, const auto& values) {
    for (const auto& value : values) {
      changes.push_back({.field = field, .value = value});
    }
  };
  if (std::min(left, right) < -kMaxOperandMagnitude ||
      std::max(left, right) > kMaxOperandMagnitude) {
    return changes;
  }
  const bool may_be_floating = left == 0 && right == 0 && !goal.has_varying_operands;
  for (const auto& [fields, other] :
       {std::pair(&goal.left_fields, right), std::pair(&goal.right_fields, left)}) {
    for (const FieldId field : std::span(*fields).first(may_be_floating ? 0 : fields->size())) {
      add_values(field, list_compared_values(get_variable_value(parent, field), other, modulus));
    }
  }
  if (goal.has_varying_operands || goal.sample_count < kMinSamplesOfConstant) {
    for (const FieldId field : {FieldId::k, FieldId::m, FieldId::n, get_batch_field()}) {
      const Index value = get_variable_value(parent, field);
      add_values(field, modulus == 0 ? list_extrapolated_values(value, left, right)
                                     : std::vector{value * modulus, value + 1, 2 * value});
    }
  }
  // A kernel compares the other fields with 0, 1 or 2.
  if (std::max(std::abs(left), std::abs(right)) <= 2) {
    add_values(FieldId::beta, std::array{Scalar{}, Scalar{.re = 1}});
    add_values(FieldId::alpha, std::array{Scalar{.re = 1}, Scalar{}});
    const auto add_enumerators = [&](FieldId field, const auto& enumerators) {
      for (const auto enumerator : enumerators) {
        changes.push_back({.field = field, .value = static_cast<Index>(enumerator)});
      }
    };
    add_enumerators(FieldId::transa, capabilities_.interface.transa);
    add_enumerators(FieldId::transb, capabilities_.interface.transb);
    add_enumerators(FieldId::layout, capabilities_.interface.layouts);
  }
  return changes;
}

}  // namespace gemmcheck
