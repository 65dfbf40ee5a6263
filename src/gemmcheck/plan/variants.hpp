// If build options depend on the case, as in -DTAIL={k % 4}, each tuple of their values is a
// variant of the kernel. One compilation costs as much as a few thousand small cases, so a plan
// uses a subset of the variants. Each option value may select different code, so a plan first
// covers every value.
#pragma once

#include <vector>

#include "case/capabilities.hpp"

namespace gemmcheck {

struct VariantLimit {
  std::size_t count;      // exceeded only to cover values or pairs
  bool covers_all_pairs;  // of values of two options
};

// For SHORT, MEDIUM and FULL.
inline constexpr std::array<VariantLimit, 3> kTierVariantLimits{
    {{16, false}, {64, true}, {256, true}}};
inline constexpr VariantLimit kFuzzerVariantLimit{32, false};

// An option with more values, such as -DM={m}, is a size rather than a code selector, and gets no
// variants beyond VariantLimit::count.
inline constexpr std::size_t kMaxOptionValues = 256;
// The hard limit for pairwise coverage, corresponding to several minutes of compilation.
inline constexpr std::size_t kMaxVariants = 1024;

// The build option for a size, if a host function compiles a program for each of its values.
Expression make_shape_option(FieldId size);
// Whether any build option is from make_shape_option(). The variants then determine the shapes of a
// plan, so it has three times as many, and fewer cases of each.
bool has_shape_variants(const PlannerHints& hints);

struct VariantSelection {
  std::vector<BuildVariant> variants;  // as in Capabilities
  std::vector<Case> examples;          // one small case per variant to build
};

// The variants found by sampling thousands of seeded cases. Empty if no option depends on the case.
class VariantPool {
 public:
  explicit VariantPool(const Capabilities& capabilities);

  std::size_t size() const { return drawn_.size(); }
  // Whether further draws are unlikely to find more variants.
  bool is_exhaustive() const;

  // The selection for a larger `limit` is a superset of that for a smaller one.
  VariantSelection select_variants(VariantLimit limit) const;

 private:
  struct DrawnVariant {
    BuildVariant variant;
    Case example;
    int draw_count = 0;  // draws that produced this variant
  };

  void add_drawn_variant(const Capabilities& capabilities, const Case& test_case);
  void search_rare_values(const Capabilities& capabilities, std::size_t option);
  std::vector<Index> get_option_values(std::size_t option) const;
  void select_covering_variants(bool covers_pairs, std::vector<std::size_t>& chosen) const;

  std::vector<DrawnVariant> drawn_;              // in discovery order
  std::map<BuildVariant, std::size_t> indices_;  // into drawn_
  std::vector<std::size_t> finite_options_;      // the options with few enough values to build all
  std::size_t count_factor_;                     // for VariantLimit::count
};

}  // namespace gemmcheck
