// Generates the data kinds that case/directed_data.hpp describes.
#pragma once

#include "check/values.hpp"

namespace gemmcheck {

// Sets every operand of `values`.
void make_directed_operands(const Case& test_case, GemmValues& values);

}  // namespace gemmcheck
