// A Plan is the list of cases to run, with statistics on the cases that each stage dropped or
// added:
//
//   grids -> filters -> generated cases -> user flags -> shard -> ordering
//
// A plan is a pure function of the selection and the capabilities.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "case/capabilities.hpp"
#include "case/io/case_file.hpp"
#include "filters/tiers.hpp"
#include "plan/axis.hpp"

namespace gemmcheck {

// Debug and sanitizer builds are too slow for a complete tier, and default to the smoke plan.
#if !defined(NDEBUG) || defined(GEMMCHECK_SANITIZED)
inline constexpr bool kIsSmokeBuild = true;
#else
inline constexpr bool kIsSmokeBuild = false;
#endif

struct Shard {
  Index index = 0;
  Index count = 1;
};

// The cases come from `file` if it is not empty, else from `axes` if they specify m, n and k, else
// from the tier. For the first two sources, `tier` acts only as a filter.
struct CaseSelection {
  std::optional<Tier> tier{};
  CaseFile file{};
  // With a file, the axes override the fields of each row. With a tier, they filter the cases,
  // except for fields with FieldDescriptor::is_override set.
  GridAxes axes{};
  // Defaults for the fields that user-specified cases omit; get_default_fields() supplies them if
  // unset.
  std::optional<FieldValues> defaults{};
  std::optional<Index> max_size{};
  bool generates_cases = true;
  bool is_smoke = false;
  bool is_emulated = false;  // the tier runs only on the strict device: see plan/emulated.hpp
  Shard shard{};
  bool orders_by_coverage = false;
  bool explain = false;  // fill Plan::dropped_cases

  bool is_tier_selection() const;
  // Whether the user wrote each case. Such a case is an error if it cannot run; any other is
  // skipped.
  bool is_manually_authored() const { return !is_tier_selection() && file.is_handwritten; }
};

struct PlannedCase {
  Case test_case;
  // The filter rule that kept the case, "grid" if all rules abstained, "given", "lean", or the
  // name of the generation strategy.
  std::string_view reason;
  bool is_generated = false;
};

struct DroppedCase {
  Case test_case;
  std::string reason;
};

// The number of condition pairs that a plan covers, without and with the generated cases.
struct CoverageSummary {
  Index before_generation;
  Index after_generation;
};

// The number of build variants of a kernel, including those that are not built.
struct VariantCount {
  Index found = 0;  // 0 if the variants were not counted
  bool is_exhaustive = true;
};

struct Plan {
  std::vector<PlannedCase> cases;
  // The members below describe the entire plan, whichever shard `cases` holds.
  Index total = 0;
  std::uint64_t digest = 0;                  // of the cases, in order
  std::map<std::string, Index> dropped;      // by filter rule
  std::map<std::string, Index> unsupported;  // by reason that the implementation rejects them
  std::map<std::string, Index> generated;    // by generation strategy
  std::optional<CoverageSummary> coverage;
  VariantCount variants;
  std::vector<DroppedCase> dropped_cases;
  // Counts of file rows that produced no case, keyed by line numbers and reason. Only in shard 0.
  std::map<std::string, Index> skipped_rows;
  // The defaults assumed for fields that a table or log omits; empty if there are none.
  std::string assumptions;

  ColumnSet get_required_columns() const;
};

// Throws an InputError if a user-specified case is invalid or too large for the device.
Plan make_plan(const CaseSelection& selection, const Capabilities& capabilities);

}  // namespace gemmcheck
