#include "plan/conditions.hpp"

#include <algorithm>

#include "case/constraint_solver.hpp"
#include "case/geometry.hpp"
#include "case/support_checks.hpp"
#include "plan/generator.hpp"

namespace gemmcheck {
namespace {

bool is_satisfiable(Capabilities capabilities, std::vector<Expression> conditions) {
  capabilities.interface.conditions = std::move(conditions);
  CaseGenerator generator(capabilities, 0);
  return generator.draw_constrained_case({}) || generator.draw_constrained_case({.batch = {2, 5}});
}

}  // namespace

void validate_conditions(const Capabilities& capabilities) {
  if (capabilities.interface.conditions.empty() ||
      is_satisfiable(capabilities, capabilities.interface.conditions) ||
      !is_satisfiable(capabilities, {})) {
    return;
  }
  // Finds a minimal unsatisfiable subset. Its last condition ends the shortest unsatisfiable
  // prefix, and each further binary search adds one conflicting condition.
  std::vector<Expression> unsat_core;
  for (std::span remaining(capabilities.interface.conditions);
       !remaining.empty() && is_satisfiable(capabilities, unsat_core);) {
    const auto last = std::ranges::partition_point(remaining, [&](const Expression& end) {
      std::vector<Expression> candidate(remaining.data(), &end + 1);
      candidate.insert(candidate.end(), unsat_core.begin(), unsat_core.end());
      return is_satisfiable(capabilities, candidate);
    });
    const auto count = std::min<std::size_t>(last - remaining.begin(), remaining.size() - 1);
    unsat_core.insert(unsat_core.begin(), remaining[count]);
    remaining = remaining.first(count);
  }
  const Expression& last_conflicting = unsat_core.back();
  std::string others;
  for (const Expression& other : std::span(unsat_core).first(unsat_core.size() - 1)) {
    others +=
        fmt::format("{} `{}`", others.empty() ? " together with" : " and", format_condition(other));
  }
  if (others.empty()) {
    // Throws if the condition divides by zero or overflows, which is the more useful error.
    last_conflicting.evaluate_integer(make_simplest_case(capabilities, 1));
    others = " within the implementation's other constraints";
  }
  throw last_conflicting.get_location().make_error(fmt::format(
      "no case was found that satisfies `{}`{}", format_condition(last_conflicting), others));
}

}  // namespace gemmcheck
