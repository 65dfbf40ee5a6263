// The size-family strategy, which generates most of the cases that FULL adds.
#include "plan/families.hpp"
#include "case/geometry.hpp"
#include "plan/strategies/strategies.hpp"

#include <algorithm>

namespace gemmcheck {
namespace {

void add_family_case(GenerationStrategy& strategy, const SizeFamily& family,
                     const CaseConstraints& constraints) {
  std::optional<Case> test_case = strategy.generator.draw_constrained_case(constraints);
  if (!test_case || (test_case->type == GemmType::h &&
                     std::max({test_case->m, test_case->n, test_case->k}) > family.half_limit)) {
    return;
  }
  RandomGenerator& random = strategy.random;
  const Capabilities& capabilities = strategy.capabilities;
  constexpr int kBatchedPercent = 15;
  const bool batched =
      !capabilities.interface.batched_types.empty() && random.draw_bool(kBatchedPercent);
  test_case->batch = batched ? random.choose_element(family.batches) : 1;
  for (const OperandRole role : kMatrices) {
    test_case->get_operand(role).ld =
        get_geometry(*test_case, role).get_min_ld() +
        (capabilities.interface.can_vary_field(get_operand_field(kLds, role))
             ? random.choose_element(family.paddings)
             : 0);
    test_case->get_operand(role).offset =
        capabilities.interface.can_vary_field(get_operand_field(kOffsets, role))
            ? random.choose_element(family.offsets)
            : 0;
    const Index gap = capabilities.interface.can_vary_field(get_operand_field(kStrides, role))
                          ? random.choose_element(family.paddings)
                          : 0;
    test_case->get_operand(role).stride =
        test_case->has_stride(role) ? get_geometry(*test_case, role).get_packed_stride() + gap : 0;
  }
  strategy.add_generated_case(*test_case);
}

}  // namespace

void add_size_family_cases(GenerationStrategy& strategy) {
  if (strategy.tier != Tier::full) {
    return;
  }
  constexpr Index kCasesPerFamily = 4000;
  constexpr Index kMaxOtherSize = 80;
  RandomGenerator& random = strategy.random;
  for (const SizeFamily& family : get_size_families()) {
    const std::vector<Index> sizes = family.list_sizes(family.limit);
    const std::vector<Index> small = family.list_sizes(kMaxOtherSize);
    for (Index draw = 0; draw < kCasesPerFamily; ++draw) {
      CaseConstraints constraints{
          .sizes = make_exact_sizes({random.choose_element(small), random.choose_element(small),
                                     random.choose_element(small)})};
      constraints.sizes[draw % 3] = {sizes[draw / 3 % std::ssize(sizes)]};
      add_family_case(strategy, family, constraints);
    }
  }
}

}  // namespace gemmcheck
