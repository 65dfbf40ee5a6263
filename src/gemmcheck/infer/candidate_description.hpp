// A single-launch kernel description, split into components that the search can vary.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "case/arithmetic.hpp"

namespace gemmcheck {

// A macro of the build options, which the description makes a `parameter`.
struct MacroParameter {
  std::string name;
  Index value;
};

// One dimension of the launch.
struct LaunchAxis {
  std::string extent;           // covered by this dimension: "m", "n" or "m * n"
  Index elements_per_item = 1;  // along `extent`
  Index group_size = 0;         // 0 lets the driver select the work-group size
  // The parameters that the description writes for those two numbers and their product, if any.
  std::string elements_parameter{};
  std::string group_parameter{};
  std::string tile_parameter{};

  Index get_tile_size() const { return elements_per_item * std::max<Index>(group_size, 1); }
};

// The text of a description, and the number of its `question` lines.
struct DescriptionText {
  std::string lines{};
  Index question_count = 0;
};

struct CandidateDescription {
  std::string sources;
  std::string kernel;
  std::string options{};
  std::vector<MacroParameter> parameters{};
  std::vector<std::string> macros{};     // that neither the sources nor the user define
  std::vector<std::string> arguments{};  // "local" is local memory, sized from `axes`
  std::vector<LaunchAxis> axes{};
  // The type, layout, transposes and epilogue, and beta if no argument passes it.
  Gemm gemm{};
  ZeroScalarPolicy zero_scalars = ZeroScalarPolicy::multiply;
  bool is_square = false;                        // the kernel passed only with m = n = k
  std::array<Index, 3> size_multiples{1, 1, 1};  // of m, n and k
  std::string size_failure{};                    // the first failure outside those size conditions
  std::vector<std::string> ambiguities{};        // each becomes a `question` line

  // Sets `options` and `parameters` from the compiler's options and `macros`. A macro whose value
  // is not an integer, such as a type, cannot be a parameter.
  void set_build_options(std::string text);

  // Whether the field or operand of this name is among the arguments.
  bool has_argument(std::string_view field) const;

  // The description for the user. A `question` line precedes each inferred key that could mask a
  // bug, and the file is rejected until the user deletes those lines.
  DescriptionText format_description() const;
  // That description without its `question` lines.
  std::string format_confirmed_description() const;

  // The description for trial runs. It accepts any layout, transposes and beta, whether or not the
  // kernel implements them.
  std::string format_trial_description() const;
};

}  // namespace gemmcheck
