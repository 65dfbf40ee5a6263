#include "plan/variants.hpp"

#include <algorithm>
#include <queue>
#include <set>

#include "case/geometry.hpp"
#include "plan/generator.hpp"

namespace gemmcheck {
namespace {

// Enough to cover every pair of remainders modulo 32 of two sizes.
constexpr int kVariantSampleCount = 12'000;

constexpr std::string_view kShapeOptionSource = "a size that the host function compiles: column ";

// Mixes the aligned sizes that tiers favour with uniform sizes, which sample all remainders
// equally.
CaseConstraints draw_sample_constraints(CaseGenerator& generator) {
  constexpr int kNoProductPercent = 2;
  RandomGenerator& random = generator.get_random();
  CaseConstraints constraints =
      generator.draw_small_constraints(random.choose_element({16, 64, 64, 128, 256}));
  if (random.draw_bool(67)) {
    const auto max_size = random.choose_element<Index>({64, kMaxOptionValues});
    constraints.sizes =
        make_exact_sizes({random.draw_integer(1, max_size), random.draw_integer(1, max_size),
                          random.draw_integer(1, max_size)});
  }
  return random.draw_bool(kNoProductPercent) ? generator.make_degenerate_constraints(constraints)
                                             : constraints;
}

// Whether `option` has few distinct values for arbitrarily large fields, as a remainder does.
bool has_bounded_range(const Expression& option) {
  RandomGenerator random(0);
  std::set<std::optional<Index>> values;
  for (std::size_t sample = 0; sample < 8 * kMaxOptionValues; ++sample) {
    Gemm gemm;
    for (const FieldId variable : option.get_variables()) {
      if (Index* const number = find_integer_member(gemm, variable)) {
        *number = random.draw_integer(1, Index{1} << 24);
      }
    }
    values.insert(option.try_evaluate_integer(gemm));
  }
  return values.size() <= kMaxOptionValues;
}

std::optional<Case> find_satisfying_case(Capabilities capabilities,
                                         std::span<const Expression> conditions) {
  capabilities.interface.conditions.insert(capabilities.interface.conditions.end(),
                                           conditions.begin(), conditions.end());
  return CaseGenerator(capabilities, 0).draw_constrained_case({});
}

}  // namespace

Expression make_shape_option(FieldId size) {
  return Expression(std::string(to_string(size)), SourceLocation{std::string(kShapeOptionSource)});
}

bool has_shape_variants(const PlannerHints& hints) {
  return std::ranges::any_of(hints.build_options, [](const Expression& option) {
    return option.get_location().prefix == kShapeOptionSource;
  });
}

VariantPool::VariantPool(const Capabilities& capabilities)
    : count_factor_(has_shape_variants(capabilities.hints) ? 3 : 1) {
  CaseGenerator generator(capabilities, 0);
  // Some draws may conflict with the conditions; stop after this many consecutive failures.
  constexpr int kMaxFailedDraws = 20;
  for (int draw = 0, failures = 0; draw < kVariantSampleCount && failures < kMaxFailedDraws &&
                                   !capabilities.hints.build_options.empty();
       ++draw) {
    const std::optional<Case> test_case =
        generator.draw_constrained_case(draw_sample_constraints(generator));
    failures = test_case ? 0 : failures + 1;
    if (test_case) {
      add_drawn_variant(capabilities, *test_case);
    }
  }
  for (std::size_t option = 0; option < capabilities.hints.build_options.size() && size() > 0;
       ++option) {
    const Expression& expression = capabilities.hints.build_options[option];
    const std::vector<Index> values = get_option_values(option);
    // The conditions may bound an option, as `require = n <= 32` does -DN={n}.
    const auto can_grow = [&] {
      const Expression larger = expression.substitute_into(fmt::format("{{}} > {}", values.back()));
      return find_satisfying_case(capabilities, {&larger, 1}).has_value();
    };
    if (values.size() <= kMaxOptionValues && (has_bounded_range(expression) || !can_grow())) {
      finite_options_.push_back(option);
      search_rare_values(capabilities, option);
    }
  }
}

void VariantPool::add_drawn_variant(const Capabilities& capabilities, const Case& test_case) {
  const BuildVariant variant = capabilities.hints.get_variant(apply_base_offsets(test_case));
  const auto [entry, is_new] = indices_.emplace(variant, drawn_.size());
  if (is_new) {
    drawn_.push_back({variant, test_case});
  }
  DrawnVariant& drawn = drawn_[entry->second];
  ++drawn.draw_count;
  drawn.example = drawn.example.reads_inputs() ? drawn.example : test_case;
}

// Random draws miss values such as k == 4096, so this asks the constraint solver for unseen values.
void VariantPool::search_rare_values(const Capabilities& capabilities, std::size_t option) {
  // An option with more values is a remainder, which the random draws have already covered.
  constexpr std::size_t kMaxSearchedValues = 32;
  const Expression& expression = capabilities.hints.build_options[option];
  if (const auto test_case = find_satisfying_case(capabilities, expression.get_conjuncts())) {
    add_drawn_variant(capabilities, *test_case);
  }
  for (std::vector<Index> values;
       (values = get_option_values(option)).size() < kMaxSearchedValues;) {
    std::vector<Expression> conditions;
    std::ranges::transform(values, std::back_inserter(conditions),
                           [&](Index value) { return expression.make_inequality(value); });
    const std::optional<Case> test_case = find_satisfying_case(capabilities, conditions);
    if (!test_case) {
      return;
    }
    add_drawn_variant(capabilities, *test_case);
  }
}

// Returns the distinct values in ascending order.
std::vector<Index> VariantPool::get_option_values(std::size_t option) const {
  std::set<Index> values;
  for (const DrawnVariant& drawn : drawn_) {
    values.insert(drawn.variant[option]);
  }
  return {values.begin(), values.end()};
}

bool VariantPool::is_exhaustive() const {
  // Good-Turing estimate: the fraction of draws whose variant was seen only once is the probability
  // that the next draw yields a new variant.
  constexpr int kDrawsPerSingleton = 1000;
  return drawn_.empty() || (finite_options_.size() == drawn_.front().variant.size() &&
                            std::ranges::count(drawn_, 1, &DrawnVariant::draw_count) <=
                                kVariantSampleCount / kDrawsPerSingleton);
}

// Greedy set cover: repeatedly adds the variant with the most uncovered values, or value pairs.
void VariantPool::select_covering_variants(bool covers_pairs,
                                           std::vector<std::size_t>& chosen) const {
  using OptionValuePair =
      std::tuple<std::size_t, Index, std::size_t, Index>;  // two options with their values
  std::set<OptionValuePair> covered;
  const auto find_uncovered_tuples = [&](std::size_t index) {
    const BuildVariant& variant = drawn_[index].variant;
    std::vector<OptionValuePair> tuples;
    for (const std::size_t first : finite_options_) {
      for (const std::size_t second : finite_options_) {
        const OptionValuePair tuple{first, variant[first], second, variant[second]};
        if ((covers_pairs ? first < second : first == second) && !covered.contains(tuple)) {
          tuples.push_back(tuple);
        }
      }
    }
    return tuples;
  };
  const auto mark_covered = [&](std::size_t index) {
    std::ranges::copy(find_uncovered_tuples(index), std::inserter(covered, covered.end()));
  };
  std::ranges::for_each(chosen, mark_covered);
  // Entries are (gain, -index). Gains never increase, so only the top entry needs updating.
  std::priority_queue<std::pair<Index, Index>> queue;
  for (Index index = 0; index < std::ssize(drawn_); ++index) {
    queue.emplace(std::ssize(find_uncovered_tuples(index)), -index);
  }
  while (!queue.empty() && queue.top().first > 0 && chosen.size() < kMaxVariants) {
    const auto [stale, negated_index] = queue.top();
    queue.pop();
    if (const Index gain = std::ssize(find_uncovered_tuples(-negated_index)); gain < stale) {
      queue.emplace(gain, negated_index);
    } else {
      chosen.push_back(-negated_index);
      mark_covered(-negated_index);
    }
  }
}

VariantSelection VariantPool::select_variants(VariantLimit limit) const {
  limit.count *= count_factor_;
  std::vector<std::size_t> chosen;
  const auto extend_selection = [&](std::size_t count) {
    for (std::size_t index = 0; index < size() && chosen.size() < count; ++index) {
      if (!std::ranges::contains(chosen, index)) {
        chosen.push_back(index);
      }
    }
  };
  select_covering_variants(false, chosen);
  extend_selection(std::min(limit.count, count_factor_ * kTierVariantLimits.front().count));
  if (limit.covers_all_pairs) {
    select_covering_variants(true, chosen);
  }
  extend_selection(limit.count);

  VariantSelection choice;
  for (const std::size_t index : chosen) {
    choice.variants.push_back(drawn_[index].variant);
    choice.examples.push_back(drawn_[index].example);
  }
  std::ranges::sort(choice.variants);
  // Below the limit, leave variants unrestricted: cases larger than those sampled may need new
  // ones.
  if (chosen.size() < limit.count && is_exhaustive()) {
    choice.variants.clear();
  }
  return choice;
}

}  // namespace gemmcheck
