#include "case/auxiliary_calls.hpp"

#include "case/comparison_mode.hpp"
#include "case/geometry.hpp"
#include "case/support_checks.hpp"

namespace gemmcheck {
namespace {

Case resize_case(const Case& test_case, Shape shape) {
  Case other = set_field(set_field(set_field(test_case, FieldId::m, shape.m), FieldId::n, shape.n),
                         FieldId::k, shape.k);
  other.placement =
      other.placement == MemoryPlacement::blocks ? MemoryPlacement::shared : other.placement;
  return other;
}

// Different scalars expose arguments that leak from one call into another.
Case negate_scalars(Case test_case) {
  test_case.alpha = {0 - test_case.alpha.re, 0 - test_case.alpha.im};
  test_case.beta = {0 - test_case.beta.re, 0 - test_case.beta.im};
  return test_case;
}

bool is_safe_call(const Case& call, const Capabilities* capabilities) {
  return !validate_case(call) && (capabilities == nullptr ||
                                  (!check_support(call, *capabilities) &&
                                   !could_overflow(call, capabilities->get_arithmetic(call.type))));
}

// The seed also selects magnitudes, such as those of block scales. Returns the case with the first
// safe seed that differs from its own by an XOR with a multiple of `key`, or unchanged if there is
// none.
Case find_safe_reseeding(const Case& test_case, Index key, const Capabilities* capabilities) {
  constexpr Index kMaxAttempts = 64;
  for (Index attempt = 1; attempt <= kMaxAttempts; ++attempt) {
    Case reseeded = test_case;
    reseeded.seed ^= attempt * key;
    if (is_safe_call(reseeded, capabilities)) {
      return reseeded;
    }
  }
  return test_case;
}

}  // namespace

std::vector<Case> make_auxiliary_calls(const Case& test_case, const Capabilities* capabilities) {
  const auto halve = [](Index size) { return (size + 1) / 2; };
  std::vector<Case> auxiliary_calls;
  switch (test_case.scenario) {
    case CallScenario::reuse:
    case CallScenario::wait_list:
    case CallScenario::new_context:
    case CallScenario::threads: auxiliary_calls = {test_case}; break;
    case CallScenario::concurrent:
    case CallScenario::queued:
      auxiliary_calls = {
          negate_scalars(test_case),
          resize_case(test_case, {halve(test_case.m), halve(test_case.n), halve(test_case.k)}),
          negate_scalars(resize_case(
              test_case, {halve(test_case.n), halve(test_case.m), halve(halve(test_case.k))}))};
      break;
    default: break;
  }
  for (std::size_t index = 0; index < auxiliary_calls.size(); ++index) {
    Case& other = auxiliary_calls[index];
    const auto key = static_cast<Index>(index + 1);
    other.seed ^= key;
    if (!is_safe_call(other, capabilities)) {
      other = find_safe_reseeding(test_case, key, capabilities);
    }
  }
  return auxiliary_calls;
}

}  // namespace gemmcheck
